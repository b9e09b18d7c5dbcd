"""Write and read rosbag2 recordings, without ROS."""
