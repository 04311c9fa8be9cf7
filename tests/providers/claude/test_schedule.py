from peon_tui.providers.claude.translation.schedule import Schedule


def test_a_job_is_listed_until_it_has_run_for_the_last_time_or_is_deleted():
    schedule = Schedule()
    for when, recurring in [("Daily", True), ("Once", False)]:
        job = {"id": when, "humanSchedule": when, "recurring": recurring, "nextFireAt": 5000}
        schedule.apply("CronCreate", {"prompt": "Look"}, job)
    schedule.apply("ScheduleWakeup", {"reason": "the build"}, {"scheduledFor": 9000})

    schedule.drop_past(4)
    assert schedule.names == ("Daily: Look", "Once: Look", "Wake-up: the build")
    schedule.drop_past(10)
    assert schedule.names == ("Daily: Look",)
    schedule.apply("CronDelete", {"id": "Daily"}, {})
    assert schedule.names == ()
