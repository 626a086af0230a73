"""What is not understood fails a gate if it changes, and only then."""

from pathlib import Path

import pytest

from analysis.files.read import read
from analysis.sources.manifests import against_cluster, against_files, from_files
from common.errors import UsageError
from common.kube import kinds
from common.settings import Settings

ACCOUNT = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: shop}}"
CHART = {"app/Chart.yaml": "{apiVersion: v2, name: app}"}


def obj(kind, rest="spec: VALUE", name="x", version="example.com/v1"):
    return f"apiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}}}\n{rest}\n"


def kustomization(text):
    return {"prod/kustomization.yaml": text}


# The last file of each is the one that is edited, at VALUE.
UNREAD = {
    "helm-release": {"a.yaml": obj("HelmRelease")},
    "values-from": {
        "a.yaml": obj("HelmRelease", "spec: {valuesFrom: [{name: x}]}"),
        "b.yaml": obj("ConfigMap", version="v1"),
    },
    "value-files": {
        "a.yaml": obj("Application", "spec: {helm: {valueFiles: [$v/envs/prod.yaml]}}"),
        "envs/prod.yaml": "admins: VALUE",
    },
    "openshift-group": {"a.yaml": obj("Group", version="user.openshift.io/v1")},
    "aws-auth": {"a.yaml": obj("ConfigMap", name="aws-auth", version="v1")},
    "eksctl": {"a.yaml": obj("ClusterConfig", version="eksctl.io/v1alpha5")},
    "crossplane": {"a.yaml": obj("Policy", version="iam.aws.upbound.io/v1beta1")},
    "generator": {"a.yaml": obj("ClusterPolicy", "generate: {roleRef: VALUE}")},
    "kustomization": kustomization("namespace: VALUE"),
    "merge-patch": kustomization("patches: [{path: p.yaml}]")
    | {"prod/p.yaml": obj("RoleBinding", "subjects: VALUE", version=kinds.ROLE.api_version)},
    "targeted-patch": kustomization("patches: [{path: ../p.yaml, target: {kind: Role}}]")
    | {"p.yaml": obj("Anything")},
    "json-patch": {"p.yaml": "[{op: add, path: /subjects/-, value: VALUE}]"},
    "values": {"values-prod.yaml": "admins: VALUE"},
    "chart": {"app/Chart.yaml": "{apiVersion: v2, dependencies: VALUE}"},
    "chart-data": CHART | {"app/teams.yaml": "admins: VALUE"},
    "chart-archive": CHART | {"app/charts/a.tgz": "VALUE"},
    "template": {"templates/a.yaml": obj("Role", "rules: {{ .Values.VALUE }}")},
    "helper": {"templates/_helpers.tpl": "VALUE"},
    "terraform": {"main.tf": 'module "a" { source = "VALUE" }'},
    "tfvars": {"prod.tfvars": "admins = VALUE"},
    "terraform-json": {"main.tf.json": '{"module": "VALUE"}'},
    "terraform-data": {"main.tf": "", "teams/a.yaml": "admins: VALUE"},
    "terragrunt": {"terragrunt.hcl": "VALUE"},
    "pulumi": {"infra/Pulumi.yaml": "name: a", "infra/index.ts": "VALUE"},
    "cloudformation": {"stack.yaml": "Resources: {A: {Type: 'AWS::IAM::Role', B: !Ref VALUE}}"},
    "iam-policy": {"policy.json": '{"Statement": "VALUE"}'},
    "jsonnet": {"a.libsonnet": "VALUE"},
    "cue": {"a.cue": "VALUE"},
    "hidden-file": {".a.yaml": obj("RoleBinding")},
    "hidden-folder": {".deploy/a.yaml": obj("HelmRelease")},
    "second-flaw": {"a.yaml": obj("Job", "a: [") + "---\n" + obj("Job", "a: [VALUE")},
}
ORDINARY = {
    "image": {"a.yaml": obj("Deployment", "spec: {image: VALUE, args: [clusterRole]}")},
    "config-map": {"a.yaml": obj("ConfigMap", version="v1")},
    "service": {"a.yaml": obj("Service", version="v1")},
    "token": {"a.yaml": obj("Secret", "type: kubernetes.io/service-account-token\ndata: VALUE")},
    "readme": CHART | {"app/README.md": "kind: Role VALUE"},
    "workflow": {"main.tf": "", ".github/workflows/ci.yaml": "on: VALUE"},
    "tool": {"renovate.json": '{"extends": "VALUE"}'},
    "lock": {"main.tf": "", ".terraform.lock.hcl": "VALUE"},
    "comment": {"a.yaml": obj("HelmRelease", "# VALUE")},
    "beside-a-release": {"a.yaml": obj("HelmRelease", "") + "---\n" + obj("Service")},
    "beside-a-flaw": {"a.yaml": obj("Job", "a: [") + "---\n" + obj("Service")},
    "kustomize-image": kustomization("images: [{name: a, newTag: VALUE}]"),
    "workload-patch": kustomization("patches: [{path: p.yaml}]")
    | {"prod/p.yaml": obj("Deployment")},
    "dashboard": kustomization("configMapGenerator: [{name: a, files: [d.json]}]")
    | {"prod/d.json": '{"title": "VALUE"}'},
}


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def tree(top, files, value="one", **options):
        for name, text in ({"account.yaml": ACCOUNT} | files).items():
            Path(top, name).parent.mkdir(parents=True, exist_ok=True)
            Path(top, name).write_text(text.replace("VALUE", value))
        return read([Path(top)], **options)

    return tree


def unknowns(base, head):
    return against_files(base, head, Settings(), "default").unknowns_with({})


@pytest.mark.parametrize("case", UNREAD)
def test_what_is_not_understood_counts_when_it_is_edited_added_or_removed(tree, case):
    files = UNREAD[case]
    name, base = [*files][-1], tree("base", files)
    assert unknowns(base, tree("same", files)) == []
    (edited,) = unknowns(base, tree("head", files, "two"))
    assert (edited.is_change, edited.is_fault) == (True, False)
    assert f"head/{name}" in edited.what
    assert edited.why.startswith("changed, and not read: ")
    without = tree("without", {key: files[key] for key in files if key != name})
    for sides in ((without, base), (base, without)):
        assert [(e.is_change, f"base/{name}" in e.what) for e in unknowns(*sides)] == [(True, True)]
    excluded = [tree(top, files, top, exclude=[name]) for top in ("base", "head")]
    assert unknowns(*excluded) == []


@pytest.mark.parametrize("case", ORDINARY)
def test_an_ordinary_change_does_not_count(tree, case):
    assert unknowns(tree("base", ORDINARY[case]), tree("head", ORDINARY[case], "two")) == []


def test_an_object_may_move_within_its_folder_but_not_to_another(tree):
    release = obj("HelmRelease")
    base = tree("base", {"staging/a.yaml": release})
    assert unknowns(base, tree("renamed", {"staging/b.yaml": release})) == []
    assert len(unknowns(base, tree("moved", {"prod/a.yaml": release}))) == 2


@pytest.mark.parametrize("case", UNREAD)
def test_against_a_cluster_all_of_it_counts(tree, case):
    ((cluster,),) = from_files(tree("cluster", {}), Settings(), None).clusters.values()
    found = against_cluster(cluster, tree("head", UNREAD[case]), None).unknowns_with({})
    assert {each.is_change for each in found} == {True}


def test_an_answer_from_files_names_only_what_speaks_of_access(tree):
    files = {"dns.tf": 'resource "aws_route53_zone" "a" {}', "ci.tf": 'resource "aws_iam_role" "a"'}
    found = from_files(tree("t", files | UNREAD["eksctl"]), Settings(), None).unknowns_with({})
    assert [each.what for each in found] == [
        "1 object of kind ClusterConfig in t/a.yaml",
        "t/ci.tf",
    ]


@pytest.mark.parametrize(("text", "cause"), [("a: 1", "check the paths"), ("a: [", "not valid")])
def test_files_with_no_object_are_unusable(tree, text, cause):
    with pytest.raises(UsageError, match=f"no Kubernetes object.*{cause}"):
        from_files(tree("t", {"account.yaml": text}), Settings(), None)


def test_an_assumed_namespace_is_said(tree):
    homeless = [obj("ServiceAccount", "", name, "v1") for name in "ab"]
    files = tree("t", {"a.yaml": "---\n".join([*homeless, obj("Namespace", "", version="v1")])})
    said = '2 objects name no namespace, and were taken to be in "default"; name theirs with -n'
    assert from_files(files, Settings(), None).remarks == [said]
    assert against_files(files, tree("head", {}), Settings(), None).remarks == [said]
    assert from_files(files, Settings(), "default").remarks == []


def test_each_cluster_has_its_own_workloads_and_the_shared_ones(tree):
    files = {f"{at}/pod.yaml": obj("Pod", "spec: {}", at, "v1") for at in ("a", "b", "all")}
    files |= {f"{at}/account.yaml": ACCOUNT for at in "ab"}
    found = from_files(tree("t", files), Settings(), None).clusters
    pods = {name: {pod.name for pod in one.runtime.pods} for name, (one,) in found.items()}
    assert pods == {"a": {"a", "all"}, "b": {"b", "all"}}


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n"])
def test_an_empty_file_is_not_taken_for_no_change_to_a_cluster(tree, text):
    (cluster,) = from_files(tree("base", {}), Settings(), None).inventories
    with pytest.raises(UsageError, match="no Kubernetes object"):
        against_cluster(cluster, tree("head", {"account.yaml": text}), None)
