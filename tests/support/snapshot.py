"""The state of a cluster and of AWS, without what differs between two equal runs."""

import base64
import json
import re
from hashlib import sha256

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from common.kube import kinds
from common.kube.objects import dig, key_of, uid_of
from common.pins import PINS_ANNOTATION
from common.seals import SEAL_ANNOTATION

EKS = {"clusterName": "sweep", "region": "eu-west-1"}
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")
_ASSIGNED = {
    "resourceVersion",
    "generation",
    "managedFields",
    "grantkeeper.dev/token-fingerprint",
}


def of_objects(client, objects):
    """By "Kind namespace/name". A uid becomes the name of what has it, a token its user."""
    names = {uid_of(obj): f"{obj['kind']} {key_of(obj)}" for obj in objects}
    state = {}
    for obj in objects:
        plain = state[names[uid_of(obj)]] = _plain(obj, names, dig(obj, "metadata", "generation"))
        if obj["kind"] == kinds.SECRET.name and (token := dig(obj, "data", "token")):
            plain["data"]["token"] = _user_of(client, base64.b64decode(token).decode())
        if receipt := dig(obj, "data", "irsa.json"):
            plain["data"] = _plain(json.loads(receipt), names, None)
        if obj.get("type") == "kubernetes.io/ssh-auth":
            plain["data"] = sorted(obj["data"])
        # Their order tells only which was first reported.
        (dig(plain, "status", "conditions") or []).sort(key=lambda each: each["type"])
    return state


def of_aws(iam, s3, eks, objects):
    """A signing key among `objects` is new in each run, so it is shown as "generated"."""
    state = {}
    details = iam.get_account_authorization_details(Filter=["Role"])
    for role in details["RoleDetailList"]:
        described = iam.get_role(RoleName=role["RoleName"])["Role"]
        state[f"IAMRole {role['Arn']}"] = {
            "trust": role["AssumeRolePolicyDocument"],
            "managed": sorted(each["PolicyArn"] for each in role["AttachedManagedPolicies"]),
            "inline": {e["PolicyName"]: e["PolicyDocument"] for e in role["RolePolicyList"]},
            "tags": _tags(role.get("Tags")),
            **{
                field: described.get(field) or None
                for field in ("Description", "MaxSessionDuration", "PermissionsBoundary")
            },
        }
    for each in iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]:
        provider = iam.get_open_id_connect_provider(OpenIDConnectProviderArn=each["Arn"])
        state[f"Provider {each['Arn']}"] = [provider["ClientIDList"], _tags(provider.get("Tags"))]
    for each in eks.list_pod_identity_associations(clusterName=EKS["clusterName"])["associations"]:
        which = {name: each[name] for name in ("clusterName", "associationId")}
        found = eks.describe_pod_identity_association(**which)["association"]
        name = f"Association {each['namespace']}/{each['serviceAccount']}"
        state[name] = [found["roleArn"], found.get("tags")]
    for bucket in s3.list_buckets()["Buckets"]:
        state[f"Bucket {bucket['Name']}"] = _bucket(s3, bucket["Name"], _generated(objects))
    return state


def _generated(objects):
    """The ids of the signing keys that Secrets hold."""
    found = filter(None, (dig(obj, "data", "ssh-publickey") for obj in objects))
    keys = (serialization.load_pem_public_key(base64.b64decode(each)) for each in found)
    ders = (key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo) for key in keys)
    return {base64.urlsafe_b64encode(sha256(der).digest()).decode().rstrip("=") for der in ders}


def _bucket(s3, name, generated):
    def document(key):
        found = json.load(s3.get_object(Bucket=name, Key=key)["Body"])
        if "keys" not in found:
            return found
        return sorted("generated" if e["kid"] in generated else e["kid"] for e in found["keys"])

    def setting(operation, field):
        try:
            return operation(Bucket=name)[field]
        except s3.exceptions.ClientError:
            return None

    keys = [each["Key"] for each in s3.list_objects_v2(Bucket=name).get("Contents", ())]
    return {
        "objects": {key: document(key) for key in keys},
        "policy": setting(s3.get_bucket_policy, "Policy"),
        "access": setting(s3.get_public_access_block, "PublicAccessBlockConfiguration"),
        "tags": _tags(setting(s3.get_bucket_tagging, "TagSet")),
    }


def _tags(tags):
    return {tag["Key"]: tag["Value"] for tag in tags or ()}


def _plain(value, names, generation, field=None):
    if isinstance(value, dict):
        kept = {name: each for name, each in value.items() if name not in _ASSIGNED}
        return {name: _plain(each, names, generation, name) for name, each in kept.items()}
    if isinstance(value, list):
        return [_plain(each, names, generation) for each in value]
    if field == "observedGeneration":
        return "current" if value == generation else "behind"
    if field == SEAL_ANNOTATION:
        return "sealed"  # It holds the time.
    if field == PINS_ANNOTATION:
        return [each.partition("=")[0] for each in value.split(",")]
    return _TIME.sub("<time>", names.get(value, value)) if isinstance(value, str) else value


def _user_of(client, token):
    path = "/apis/authentication.k8s.io/v1/tokenreviews"
    review = client.request("POST", path, {"spec": {"token": token}})
    return dig(review, "status", "user", "username") or "nobody"
