"""Every reconciler, and which of them the settings turn on."""

from common import catalog
from common.errors import UsageError
from common.settings import ControllerSettings
from common.text import did_you_mean, quote
from controller.runtime.reconciler import Reconciler

RECONCILERS: tuple[type[Reconciler], ...] = catalog.collect("controller", "RECONCILERS")


def enabled(settings: ControllerSettings) -> list[Reconciler]:
    """New instances, for one cluster."""
    known = [each.name for each in RECONCILERS]
    chosen = known if settings.reconcilers is None else settings.reconcilers
    for name in sorted(set(chosen) - set(known)):
        fix = did_you_mean(name, known, f"choose from {', '.join(known)}")
        raise UsageError(f"--reconcilers: there is no reconciler {quote(name)}; {fix}")
    return [
        each(settings)
        for each in RECONCILERS
        if each.name in chosen
        and each.definition.family in settings.families
        and settings.gates.issuperset(each.gates)
    ]
