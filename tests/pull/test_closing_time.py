from pull.visitor import Visitor, links
from review.lead import wait_for


def test_an_answer_sent_after_the_last_tick_is_counted_and_paid(lead):
    lead.set(marketplace={"reward_per_answer": 0.1})
    late = Visitor(links(lead, "ann", "bob")["ann"])
    with lead.in_background("run", "--yes") as daemon:
        late.reach_task()
        lead.query("UPDATE leases SET expires = 0", file="site.db")
        lead("finish")
        wait_for(lambda: lead.query("SELECT 1 FROM tasks") and lead.status()["finished"])
        wait_for(
            lambda: lead.query("SELECT value FROM meta WHERE key = 'mode'") == [('"running"',)]
        )
        assert late.step()
        assert daemon.wait(30) == 0
    assert [row["earned"] for row in lead.table("workers")] == ["0.50"]
