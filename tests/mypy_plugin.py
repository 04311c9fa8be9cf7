"""A mypy plugin that checks the arguments of `Value.but` as it does those of the constructor."""

from mypy.nodes import ARG_NAMED_OPT, ARG_STAR2
from mypy.plugin import Plugin
from mypy.types import Instance, get_proper_type

VALUE = "peon_tui.domain.value.Value"


def fields_as_arguments(context):
    signature, value = context.default_signature, get_proper_type(context.type)
    if not (isinstance(value, Instance) and value.type.has_base(VALUE)):
        return signature
    if ARG_STAR2 in context.context.arg_kinds:
        return signature  # the keys of a dict are known only at run time
    fields = value.type.metadata["dataclass"]["attributes"]
    names = [field["name"] for field in fields if not field["name"].startswith("_")]
    return signature.copy_modified(
        arg_names=names,
        arg_types=[value.type.get(name).type for name in names],
        arg_kinds=[ARG_NAMED_OPT] * len(names),
    )


class ValuePlugin(Plugin):
    def get_method_signature_hook(self, fullname):
        return fields_as_arguments if fullname.endswith(".but") else None


def plugin(version):
    return ValuePlugin
