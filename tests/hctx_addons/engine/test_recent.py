from hctx_addons.engine.recent import IDLE_USES, Recent


def test_what_is_idle_or_replaced_goes_although_there_is_room():
    cache = Recent(most_size=10**6)
    cache.put("ended", 1, size=1)
    for turn in range(IDLE_USES + 1):
        cache.put(f"turn {turn}", turn, size=1, replacing=f"turn {turn - 1}")
    assert cache.keys() == [f"turn {IDLE_USES}"]


def test_one_agent_too_many_costs_only_some_of_the_hits():
    cache, hits = Recent(most_size=500), 0
    for _ in range(20):
        for agent in range(51):
            hits += cache.get(agent) is not None
            cache.put(agent, "state", size=10)
            assert len(cache.keys()) <= 50
    assert hits > 20 * 51 / 2
