# One actor that the legs share, and for each leg a critic that sees that leg alone.
like: ddpg
algo:
  name: multi_ddpg
  agents: per_leg
  critic: {layout: separate, sees: own}
  noise: {kind: ornstein_uhlenbeck, theta: 0.5}
  critic_gradient_norm: 1.0
  critic_weight_decay: 0.0
