<?xml version="1.0"?>
<!-- Two rows of three legs, with a head. At 0 each leg sticks straight out. -->
<robot name="hexapod" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="battery" default="0.3"/>
  <xacro:include filename="$(find hexapod)/urdf/leg.xacro"/>

  <material name="green"><color rgba="0.1 0.6 0.2 1"/></material>

  <link name="base_footprint"/>
  <joint name="base_joint" type="fixed">
    <parent link="base_footprint"/><child link="base_link"/><origin xyz="0 0 0.1"/>
  </joint>
  <xacro:block name="base_link" mass="0.8" x="0.26" y="0.1" z="0.04" at="0"/>

  <joint name="battery_mount" type="fixed">
    <parent link="base_link"/><child link="battery"/><origin xyz="-0.02 0 0.03" rpy="0 0 ${pi/2}"/>
  </joint>
  <xacro:block name="battery" mass="$(arg battery)" x="0.035" y="0.1" z="0.02" at="0"/>

  <joint name="head_pan" type="continuous">
    <parent link="base_link"/><child link="head"/><origin xyz="0.12 0 0.04"/><axis xyz="0 0 1"/>
  </joint>
  <link name="head">
    <inertial>
      <mass value="0.05"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><geometry><mesh filename="package://hexapod/meshes/head.dae"/></geometry></visual>
    <collision><geometry><sphere radius="0.02"/></geometry></collision>
  </link>

  <xacro:leg name="lf" x="0.12" side="1" angle="50"/>
  <xacro:leg name="lm" x="0" side="1" angle="90"/>
  <xacro:leg name="lr" x="-0.12" side="1" angle="130"/>
  <xacro:leg name="rf" x="0.12" side="-1" angle="50"/>
  <xacro:leg name="rm" x="0" side="-1" angle="90"/>
  <xacro:leg name="rr" x="-0.12" side="-1" angle="130"/>

  <gazebo><plugin name="control" filename="libgz_ros2_control-system.so"/></gazebo>
</robot>
