"""For each granting field, a change to it alone that hands out more.

Each family's module has `WIDENINGS`: by kind and field, the spec before and the spec after.
"""

import pkgutil
from importlib import import_module

WIDENINGS = {
    kind: fields
    for module in pkgutil.iter_modules(__path__)
    for kind, fields in import_module(f"{__name__}.{module.name}").WIDENINGS.items()
}
