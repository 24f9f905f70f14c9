import pytest

from prgate.domain.config import Config
from prgate.masking import mask_change
from prgate.models import Gateway, Models
from prgate.reviewer import trace_review


@pytest.fixture
def reviewed(chat, model):
    """Reviews a change. The fake decision model believes every finding unless told not to."""
    model.answers["finding_is_real"] = 0.9

    def run(change, runner=None, *, env=None, exclude=(), cache=None, **settings):
        session = Gateway(Models.from_env(model.env | chat.env | (env or {})), cache).session(change.subject)
        config = Config(exclude=exclude, reviewer=settings)
        return trace_review(change, mask_change(change), session, runner, config)

    return run
