<?xml version="1.0"?>
<package format="3">
  <name>spiderbot_rl</name>
  <version>0.1.0</version>
  <description>Teach a many-legged robot to walk, on a CPU, through ROS 2.</description>
  <maintainer email="maintainers@spiderbot-rl.invalid">spiderbot_rl maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- The Python libraries are in setup.py: ./run and pip install them. -->
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>xacro</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
