# Walk on with a leg limp: in half of the episodes, one leg's servos give no torque.
sim: {randomisation: {dead_leg_share: 0.5}}
