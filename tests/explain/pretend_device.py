"""A stand-in for a GPU. It computes on the CPU, and refuses what CUDA refuses.

Importing this module changes torch for good, so only `device_checks` does, in a process of its own.
"""

from functools import partial

import torch
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("pretend")
aten = torch.ops.aten

DEVICE = torch.device("pretend", 0)
BANNED_BACKWARD_PASSES = []
"""Those that cuDNN would have refused. They are listed because an error inside the autograd engine ends the process."""


class PretendTensor(torch.Tensor):
    """Has no memory of its own. Its numbers are in `host`."""

    __module__ = "torch"  # Foolbox recognises a tensor by this.
    __torch_function__ = torch._C._disabled_torch_function_impl
    is_cuda = True

    def __new__(cls, host):
        layout = {"strides": host.stride(), "storage_offset": host.storage_offset(), "dtype": host.dtype}
        return cls._make_wrapper_subclass(cls, host.shape, device=DEVICE, **layout)

    def __init__(self, host):
        self.host = host

    def __repr__(self):
        return f"pretend {self.host!r}"

    def __deepcopy__(self, memo):
        copy = self.detach().clone()
        if isinstance(self, torch.nn.Parameter):
            copy = torch.nn.Parameter(copy, self.requires_grad)
        return memo.setdefault(id(self), copy)

    def tolist(self):
        return self.host.tolist()

    def untyped_storage(self):
        return self.host.untyped_storage()

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return compute(operation, *args, **kwargs or {})


def compute(operation, *args, **kwargs):
    # In inference mode, operations that are made of others arrive here whole.
    if operation.has_kernel_for_dispatch_key(torch.DispatchKey.CompositeImplicitAutograd):
        return operation.decompose(*args, **kwargs)
    require_one_device(operation, args, kwargs)
    host_args, host_kwargs = pytree.tree_map(on_host, (args, kwargs))
    result = operation(*host_args, **host_kwargs)
    if kwargs.get("device") == torch.device("cpu"):
        return result
    if operation.is_view or torch.Tag.inplace_view in operation.tags:
        with torch.inference_mode(args[0].is_inference()):
            views = pytree.tree_map_only(torch.Tensor, PretendTensor, result)
        return return_and_correct_aliasing(operation, args, kwargs, views)
    # An operation that writes to an argument returns that argument.
    arguments = {id(on_host(each)): each for each in tensors_in((args, kwargs))}
    return pytree.tree_map_only(
        torch.Tensor, lambda host: arguments[id(host)] if id(host) in arguments else PretendTensor(host), result
    )


def require_one_device(operation, args, kwargs):
    """CUDA takes CPU tensors only to copy them, as indices into its own tensors, and as scalars in arithmetic."""
    name = operation.overloadpacket.__name__.strip("_")
    takes_indices = name in ("index", "index_put", "index_put_impl")
    takes_scalars = takes_indices or torch.Tag.pointwise in operation.tags or name.endswith("fill")
    if name != "copy":
        for tensor in tensors_in((args[0], args[2:]) if takes_indices else (args, kwargs)):
            if not tensor.is_cuda and not (takes_scalars and tensor.ndim == 0):
                raise RuntimeError(f"Expected all tensors to be on the same device in {operation}")
    if kwargs.get("generator") is not None:
        raise RuntimeError(f"Expected a generator of the same device in {operation}")


def tensors_in(values):
    return [value for value in pytree.tree_leaves(values) if isinstance(value, torch.Tensor)]


def on_host(value):
    if isinstance(value, torch.device):
        return torch.device("cpu")
    return getattr(value, "host", value)


def recurrent_layer(operation, *args):
    """Goes to the CPU and back within the autograd graph, and notes a backward pass that cuDNN would refuse."""
    require_one_device(operation, args, {})
    outputs = operation(*pytree.tree_map_only(torch.Tensor, torch.Tensor.cpu, args))
    is_training = args[6]
    for output in outputs:
        if output.requires_grad and torch.backends.cudnn.enabled and not is_training:
            output.register_hook(lambda _: BANNED_BACKWARD_PASSES.append(operation))
    return tuple(output.to(DEVICE) for output in outputs)


# These operations do not reach `__torch_dispatch__`: they have no tensor argument, or torch treats a new device apart.
kernels = torch.library.Library("aten", "IMPL")
for factory in aten.empty.memory_format, aten.empty_strided.default, aten.arange.default, aten.arange.start_step:
    kernels.impl(factory, partial(compute, factory), "PrivateUse1")
kernels.impl(aten.arange.start, partial(compute, aten.arange.start), "PrivateUse1")
kernels.impl(aten._copy_from.default, lambda source, to, *_: compute(aten.copy_.default, to, source), "PrivateUse1")
kernels.impl(aten.convolution_overrideable.default, partial(compute, aten.convolution.default), "PrivateUse1")
for layer in aten.lstm.input, aten.gru.input, aten.rnn_tanh.input, aten.rnn_relu.input:
    kernels.impl(layer, partial(recurrent_layer, layer), "AutogradPrivateUse1")
