from controller.runtime.events import summarise


def test_a_single_change_is_told_as_it_is():
    assert summarise([("Granted", "view")]) == ("Granted", "view")


def test_a_revocation_leads_and_many_changes_are_counted():
    changes = [*(("Granted", f"role-{number}") for number in range(900)), ("Revoked", "admin")]
    assert summarise(changes) == (
        "Revoked",
        "admin. Granted: role-0; role-1; role-2; role-3; role-4 and 895 more",
    )
