import re
from pathlib import Path

import pytest
import yaml

import manifests
from common import text
from common.families.cluster_api.models import AWS_CLUSTER
from common.kube import kinds
from common.kube.objects import new_object
from tests.support.admission_cases import AWAY, group, irsa, make, user
from tests.support.command import assert_one_line_error, grantkeeper
from tests.support.files import run, write

MISTAKES = """\
apiVersion: zelda.io/v1alpha1
kind: ZUser
metadata: {name: ci, namespace: team-a}
spec:
  role: []
  tokenTTL: 7d
  clusterRoles:
    - view
    - view
"""
HOSTILE = 'a"|\x1b[31m\n::error::%0A[x](y)'
VIEW = [{"name": "view"}]


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *objects, flags=(): run("check", write(Path("f.yaml"), *objects), *flags)


def test_each_finding_has_its_line_field_cause_and_fix(check):
    result = check(MISTAKES)
    lines = result.stdout.splitlines()
    assert result.code == 1
    assert lines[0] == (
        'f.yaml:5: error: ZUser team-a/ci: spec.role: unknown field "role"; did you mean "roles"?'
    )
    assert lines[1].startswith('f.yaml:6: error: ZUser team-a/ci: spec.tokenTTL: "7d" is not a')
    assert lines[3].startswith("f.yaml:9: warning: ZUser team-a/ci: spec.clusterRoles[1]: repeats")
    assert lines[4] == "Checked 1 object in 1 file: 2 errors, 2 warnings."


def test_warnings_fail_only_when_strict(check):
    assert check(user()).code == 0
    assert check(user(), flags=["--strict"]).code == 1
    assert check(user(roles=VIEW), flags=["--strict"]).code == 0


def test_other_kinds_are_skipped_and_counted(check):
    foreign = {"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster", "spec": 1}
    broken_role = new_object(kinds.ROLE, "a", "r", rules="all")
    result = check(user(roles=VIEW), foreign, broken_role, {"replicas": 2})
    assert result.code == 0
    assert result.stdout.endswith("0 errors, 0 warnings. Skipped 3 of other kinds.\n")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"kind": "Zuser"}, 'kind: zelda.io has no kind "Zuser"; did you mean "ZUser"?'),
        ({"kind": None}, "kind: is required"),
        ({"apiVersion": "zelda.com/v1alpha1"}, "use zelda.io/v1alpha1"),
        ({"apiVersion": "zelda.io"}, "use zelda.io/v1alpha1"),
        ({"apiVersion": "v1"}, "use zelda.io/v1alpha1"),
        ({"apiVersion": None}, "apiVersion: is required"),
        ({"apiVersion": "zelda.io/v1"}, 'has no version "v1"'),
        ({"roles": []}, 'unknown field "roles"; indent it under spec'),
        ({"spec": {"tokenTTL": 0}}, "is read as the number 0, but must be text; put it in quotes"),
        ({"spec": {"suspended": "no"}}, "must be true or false"),
        ({"spec": {"clusterRoles": "view"}}, "must be a list"),
        ({"spec": {"roles": [{}]}}, "spec.roles[0].name: is required"),
        ({"spec": {"roles": [{"name": "a", "kind": "role"}]}}, 'did you mean "Role"?'),
        ({"spec": {"group": "{{ .Values.group }}"}}, "if this is a template, render it first"),
        ({"metadata": {"name": "a", "lables": {}}}, 'did you mean "labels"?'),
        ({"metadata": []}, "metadata: is a list, but must be a map"),
    ],
)
def test_a_slip_is_explained(check, change, said):
    result = check(user() | change)
    assert result.code == 1
    assert said in result.stdout


def test_an_unreadable_file_exits_2_and_the_others_are_still_checked(tmp_path):
    write(tmp_path / "a.yaml", "kind: ZUser\n\tb: 1\n")
    write(tmp_path / "b.yaml", MISTAKES)
    result = run("check", tmp_path)
    assert result.code == 2
    assert "a.yaml:2: error: the line is indented with a tab" in result.stdout
    assert "b.yaml:5: error" in result.stdout


def test_a_missing_path_is_one_line(tmp_path):
    result = run("check", tmp_path / "absent")
    assert result.code == 2
    assert_one_line_error(result, "cannot read", "absent")


def test_standard_input_is_read():
    result = grantkeeper("check", "-", stdin=MISTAKES)
    assert result.code == 1
    assert result.stdout.startswith("<stdin>:5: error")


def test_a_reference_is_reported_only_where_the_files_can_tell(check):
    member = user(group="dev", roles=[{"name": "veiw"}])
    assert check(member, irsa(), flags=["--strict"]).ok
    assert check(member, group("devs", AWAY), flags=["--strict"]).ok
    assert 'did you mean "devs"?' in check(member, group("devs")).stdout
    complete = check(member, irsa(), flags=["--complete"]).stdout
    assert 'ZGroup "dev" does not exist' in complete
    assert 'did you mean "view"?' in complete
    assert "no IRSASetup" in complete


def test_what_refers_to_a_broken_object_is_not_blamed(check):
    assert "1 error, 0 warnings" in check(user(group="devs"), group(roles=7), group("x")).stdout


def test_a_conflict_between_files_is_shown_on_both_sides(tmp_path):
    write(tmp_path / "a.yaml", irsa(iamRole={"name": "shared"}))
    write(tmp_path / "b.yaml", irsa("other", AWAY, iamRole={"name": "Shared"}))
    findings = run("check", tmp_path, "-o", "json").json()["findings"]
    assert [(Path(each["file"]).name, each["field"]) for each in findings] == [
        ("a.yaml", "spec.iamRole.name"),
        ("b.yaml", "spec.iamRole.name"),
    ]


def test_an_object_defined_twice_is_a_warning(check):
    assert "also defined at f.yaml:1" in check(user(roles=VIEW), user(roles=VIEW)).stdout


def test_the_namespace_flag_places_objects_that_name_none(check):
    homeless = user("ci", "", roles=[{"name": "view", "namespaces": ["b"]}])
    assert check(homeless, flags=["--strict", "-n", "b"]).ok
    assert not check(homeless, flags=["--strict"]).ok


def test_flags_reach_the_rules(check):
    many = irsa(iamPolicies=[f"P{n}" for n in range(11)])
    assert check(many).code == 1
    assert check(many, flags=["--max-managed-policies=20"]).ok


def test_fields_of_other_projects_are_theirs_to_judge(check):
    assert check(make(AWS_CLUSTER, region="x", network={"vpc": {}}), flags=["--strict"]).ok


def test_suggestions_cost_no_more_than_a_bound(check, monkeypatch):
    compared = []
    monkeypatch.setattr("analysis.check.view._MOST_SUGGESTION_CANDIDATES", 100)
    monkeypatch.setattr(
        text.difflib, "get_close_matches", lambda _, near, *rest: compared.extend(near)
    )
    groups = [group(f"g{n}") for n in range(50)]
    result = check(*groups, *(user(f"u{n}", group="h") for n in range(50)))
    assert "50 warnings" in result.stdout
    assert len(compared) == 100


def test_json_has_every_part_of_a_finding(check):
    report = check(MISTAKES, flags=["-o", "json"]).json()
    assert report["findings"][0] == {
        "file": "f.yaml",
        "line": 5,
        "column": 3,
        "severity": "error",
        "object": "ZUser team-a/ci",
        "field": "spec.role",
        "problem": 'unknown field "role"',
        "fix": 'did you mean "roles"?',
        "code": None,
    }
    assert report["summary"]["errors"] == 2


def test_sarif_places_each_result_under_a_declared_rule(check):
    write(Path("a b.yaml"), "a: [")
    (sarif,) = check(MISTAKES, flags=["a b.yaml", "-o", "sarif"]).json()["runs"]
    rules = {rule["id"] for rule in sarif["tool"]["driver"]["rules"]}
    assert {result["ruleId"] for result in sarif["results"]} == rules
    first, second, *_ = (each["locations"][0]["physicalLocation"] for each in sarif["results"])
    assert first["artifactLocation"] == {"uri": "a%20b.yaml"}
    assert second["region"] == {"startLine": 5, "startColumn": 3}


def test_github_annotations_name_the_file_and_the_line(check):
    result = run("check", write(Path("a,b:c.yaml"), MISTAKES), "-o", "github")
    assert result.stdout.startswith("::error file=a%2Cb%3Ac.yaml,line=5,col=3,title=grantkeeper::Z")


@pytest.mark.parametrize("output", ["text", "json", "sarif", "github"])
def test_hostile_names_stay_text(check, output):
    path = write(Path(f"{HOSTILE.replace(chr(27), '')}.yaml"), user(HOSTILE, **{HOSTILE: 1}))
    result = run("check", path, "-o", output)
    assert result.code == 1
    assert "\x1b" not in result.stdout
    assert "\n::error::" not in result.stdout
    if output == "github":
        assert "%250A" in result.stdout
    if output == "sarif":
        assert "[x](y)" not in result.json()["runs"][0]["results"][0]["message"]["text"]


def test_the_shipped_examples_pass():
    result = run("check", Path(manifests.__file__).parent / "examples", "-o", "json")
    assert result.ok, result.stdout
    assert result.json()["summary"]["checked"] > 0


def test_upstreams_samples_pass_once_their_placeholders_are_filled(upstream, tmp_path):
    def fill(placeholder):
        name = re.sub("[^a-z0-9]", "", placeholder[0].lower())
        return "eu-west-1" if "region" in name else name

    checked = 0
    for sample in upstream.glob("*/*/samples/*.yaml"):
        filled = re.sub(r"\$\{[^}]*\}|<[\w -]+>", fill, sample.read_text())
        result = run("check", write(tmp_path / "sample.yaml", filled), "-o", "json")
        assert result.ok, (sample, result.stdout)
        checked += result.json()["summary"]["checked"]
    assert checked >= 10


def test_the_pre_commit_hook_runs_check_on_the_files_it_is_given(tmp_path):
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    program, *args = hook["entry"].split()
    assert program == "grantkeeper"
    assert run(*args, write(tmp_path / "values.yaml", {"a": 1}), write(tmp_path / "e.yaml")).ok
    assert run(*args, write(tmp_path / "user.yaml", MISTAKES)).code == 1
