<?xml version="1.0"?>
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="block" params="name mass x y z at">
    <link name="${name}">
      <inertial>
        <origin xyz="${at} 0 0"/>
        <mass value="${mass}"/>
        <inertia ixx="${mass*(y*y + z*z)/12}" iyy="${mass*(x*x + z*z)/12}"
                 izz="${mass*(x*x + y*y)/12}" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <visual>
        <origin xyz="${at} 0 0"/>
        <geometry><box size="${x} ${y} ${z}"/></geometry>
        <material name="green"/>
      </visual>
      <collision>
        <origin xyz="${at} 0 0"/>
        <geometry><box size="${x} ${y} ${z}"/></geometry>
      </collision>
    </link>
  </xacro:macro>

  <!-- The servos of the right side are mounted the other way round, so their axes are too. -->
  <xacro:macro name="leg" params="name x side angle">
    <joint name="${name}_mount" type="fixed">
      <parent link="base_link"/><child link="${name}_bracket"/>
      <origin xyz="${x} ${side * (0.06 if x else 0.08)} 0" rpy="0 0 ${side * radians(angle)}"/>
    </joint>
    <link name="${name}_bracket"/>

    <joint name="${name}_hip" type="revolute">
      <parent link="${name}_bracket"/><child link="${name}_coxa"/>
      <axis xyz="0 0 ${side}"/>
      <limit lower="-0.8" upper="0.8" effort="0" velocity="0"/>
    </joint>
    <xacro:block name="${name}_coxa" mass="0.07" x="0.05" y="0.03" z="0.035" at="0.025"/>

    <joint name="${name}_lift" type="revolute">
      <parent link="${name}_coxa"/><child link="${name}_femur"/>
      <origin xyz="0.05 0 0"/><axis xyz="0 ${side} 0"/>
      <limit lower="${-pi/2}" upper="${pi/2}" effort="2" velocity="5"/>
    </joint>
    <xacro:block name="${name}_femur" mass="0.075" x="0.08" y="0.03" z="0.02" at="0.04"/>

    <joint name="${name}_knee" type="continuous">
      <parent link="${name}_femur"/><child link="${name}_tibia"/>
      <origin xyz="0.08 0 0"/><axis xyz="0 ${-side} 0"/>
    </joint>
    <xacro:block name="${name}_tibia" mass="0.03" x="0.13" y="0.012" z="0.012" at="0.065"/>

    <joint name="${name}_tip_joint" type="fixed">
      <parent link="${name}_tibia"/><child link="${name}_tip"/><origin xyz="0.13 0 0"/>
    </joint>
    <link name="${name}_tip"/>
  </xacro:macro>
</robot>
