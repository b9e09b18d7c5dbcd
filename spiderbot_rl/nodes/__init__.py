"""ROS 2 nodes: shells that move messages and hold no learning, task or safety logic."""
