import pytest

from edgeprov.builds.cache import Cache
from support.lab import Lab, default_builds, make
from support.models import light


def use_the_light_model(lab, warm_cache):
    lab.model = light(lab.folder)
    for build in default_builds(**lab.model):
        make(warm_cache, build)
    lab.link_builds(warm_cache, default_builds(**lab.model))
    lab.write()


@pytest.fixture
def lab(lab, warm_cache):
    """Here the smoke test uses the light model, unless a test declares models."""
    use_the_light_model(lab, warm_cache)
    return lab


@pytest.fixture(scope="session")
def provisioned_once(tmp_path_factory, warm_cache):
    folder = tmp_path_factory.mktemp("provisioned")
    lab = Lab(folder / "lab", Cache(folder / "cache"))
    lab.borrow_builds(warm_cache)
    use_the_light_model(lab, warm_cache)
    lab.provision().passed()
    return lab


@pytest.fixture
def live_lab(lab, provisioned_once):
    """A lab whose board has a live generation."""
    lab.clone_board(provisioned_once)
    return lab


@pytest.fixture
def bare_lab(cold_lab):
    """A lab for boards with no engine, and with services."""
    yield cold_lab
    cold_lab.remove_boards()  # That ends their services too.
