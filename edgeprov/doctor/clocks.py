"""The governors, and the clocks that they give."""

from edgeprov.board import fixed_clocks, governors
from edgeprov.board.clock_settings import ClockSetting
from edgeprov.doctor import kernel
from edgeprov.doctor.context import CheckContext
from edgeprov.doctor.findings import Result


def governor(ctx: CheckContext) -> Result | None:
    """Find a changed governor and what else sets it, or a GPU with no devfreq node."""
    facts, competitors = ctx.facts, " ".join(governors.competitors(ctx.board, ctx.facts))
    if ctx.installed and facts.live:
        for each in governors.managed(ctx.board, facts):
            if each.kind == "governor" and not each.is_set:
                return _wrong_governor(ctx, each, competitors)
    if competitors:  # If the governors have survived a reboot, those programs may be harmless.
        return Result("note" if _boot_script_has_run(ctx) else "warning", competitors)
    gpu_clocks = [clock for clock in facts.clocks if clock.kind == "gpu"]
    if any(governors.pins_lowest_clock(c.kind, c.governor, facts) for c in gpu_clocks):
        return Result(
            "warning",
            f"{gpu_clocks[0]} is performance: {governors.why_performance_is_slow(facts)}",
            "Run `edgeprov provision` with the default edgeprov_gpu_governor. It sets "
            "simple_ondemand, and holds the highest clock through the minimum frequency",
        )
    gpu = kernel.gpu(ctx)
    if gpu and gpu.driver and not facts.android and not gpu_clocks:
        return Result(
            "note",
            f"{gpu.name} has no devfreq node, so no governor can be set. The GPU is not broken: "
            "this driver scales its clock itself",
            "For a governor, use a kernel that has Mali devfreq",
        )
    clocks = [clock for clock in facts.clocks if clock.kind in ("gpu", "npu")]
    return Result("ok", "; ".join(f"{c} is {c.governor}" for c in clocks)) if clocks else None


def limit(ctx: CheckContext) -> Result | None:
    """Find a clock that is capped below its maximum, or has lost its fixed frequency."""
    floors = [each for each in governors.managed(ctx.board, ctx.facts) if each.kind == "floor"]
    for each in fixed_clocks.managed(ctx.board, ctx.facts) + floors:
        if ctx.facts.live and not each.is_set:
            found, wanted = each.describe(each.found), each.describe(each.wanted)
            fix = "If the chip is hot, let it cool. Otherwise run `edgeprov provision`"
            return Result("warning", f"The {each.subject} is {found}, not {wanted}", fix)
    if not (capped := governors.capped(ctx.board, ctx.facts)):
        return None
    return Result(
        "warning", " ".join(capped), "Let the board cool, or write the maximum to that file"
    )


def _boot_script_has_run(ctx: CheckContext) -> bool:
    return bool(ctx.facts.boot) and ctx.symptoms.text("booted") == ctx.facts.boot


def _wrong_governor(ctx: CheckContext, found: ClockSetting, competitors: str) -> Result:
    problem = f"{found.clock} is {found.clock.governor}, not {found.wanted}"
    if competitors:
        return Result("warning", problem, f"{competitors} Then run `edgeprov provision`")
    was_provisioned = ctx.facts.manifest.governors.get(found.clock.device) == found.wanted
    if was_provisioned and _boot_script_has_run(ctx):
        return Result(
            "warning",
            f"{problem}. edgeprov's boot script has run in this boot, so something changed the "
            "governor afterwards",
            "Look for that program with `sudo grep -rl governor /etc /usr/local /opt`, and turn it "
            "off. `edgeprov provision` helps only until that program runs again",
        )
    return Result("warning", problem, "Run `edgeprov provision`")


def cpu_clock(ctx: CheckContext) -> Result | None:
    """Find CPUs that run at a low clock."""
    tops = {cluster.policy: cluster.top_khz * 1000 for cluster in ctx.sensors.clusters}
    cpus = [clock for clock in ctx.facts.clocks if clock.kind == "cpu" and clock.frequency_hz]
    if any(clock.device in ctx.facts.manifest.limits for clock in cpus):
        return None  # The user has chosen the frequency.
    if not cpus or any((c.frequency_hz or 0) * 2 > tops.get(c.device, 0) for c in cpus):
        return None
    fastest = max(cpus, key=lambda clock: tops[clock.device])
    return Result(
        "warning" if ctx.board.uses("npu") else "note",
        f"Under {fastest.governor}, the CPUs run at {(fastest.frequency_hz or 0) // 10**6} MHz of "
        f"{tops[fastest.device] // 10**6}. The CPU's part of each inference may run that slowly, "
        "however fast the accelerator is",
        "Set edgeprov_cpu_governor: performance",
    )
