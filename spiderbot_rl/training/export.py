"""Write the whole controller, from raw readings to joint targets, as one ONNX file."""

import copy
import io
import warnings

import onnx
import torch
from torch import Tensor, nn

from spiderbot_rl.agents.protocol import Actor
from spiderbot_rl.control.policy import METADATA_KEY, PolicyInfo
from spiderbot_rl.robot.description import Robot
from spiderbot_rl.tasks.interface import Interface
from spiderbot_rl.training.config import RunConfig

# Old enough for any onnxruntime since 1.13 (2022), whatever the robot's computer has.
OPSET, IR_VERSION = 17, 8


class Controller(nn.Module):
    """Its state is the interface's, followed by the actor's memory."""

    def __init__(self, interface: Interface, actor: Actor) -> None:
        super().__init__()
        self.interface, self.actor = interface, actor
        self.input_sizes = interface.input_sizes | {
            "state": interface.state_size + actor.memory_size
        }

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        values = dict(zip(self.input_sizes, inputs, strict=True))
        split = self.interface.state_size
        observation, state = self.interface.observe(values, values["state"][:, :split])
        action, memory = self.actor(observation, values["state"][:, split:])
        target, state = self.interface.act(action, state)
        return target, torch.cat([state, memory], 1)


def export_policy(actor: Actor, robot: Robot, config: RunConfig) -> bytes:
    controller = Controller(Interface(robot, config.task), copy.deepcopy(actor).cpu())
    sizes = controller.input_sizes
    outputs = {"joint_target": len(robot.joint_names), "next_state": sizes["state"]}
    file = io.BytesIO()
    # Training exports at every evaluation. Tracing takes 0.1 s, and the newer exporter seconds.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            controller,
            tuple(torch.zeros(2, size) for size in sizes.values()),
            file,  # type: ignore[arg-type]
            input_names=list(sizes),
            output_names=list(outputs),
            dynamic_axes={name: {0: "batch"} for name in [*sizes, *outputs]},
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    model.ir_version = IR_VERSION
    for port in model.graph.output:  # tracing loses the widths
        port.type.tensor_type.shape.dim[1].dim_value = outputs[port.name]
    info = PolicyInfo(
        format_version=1,
        joint_names=robot.joint_names,
        control_period=robot.control_period,
        stand_pose=robot.stand_pose.tolist(),
        lower_limits=robot.lower.tolist(),
        upper_limits=robot.upper.tolist(),
        command_ranges=robot.config.commands,
        robot=robot.name,
        task=config.task.name,
        algorithm=config.algo.name,
    )
    model.metadata_props.add(key=METADATA_KEY, value=info.model_dump_json())
    return bytes(model.SerializeToString())
