"""The roles, providers and buckets that a release left in AWS, named as AWS's own calls do."""

import json


def read(iam, s3):
    providers = iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]
    return {
        "roles": {e["RoleName"]: _role(iam, e["RoleName"]) for e in iam.list_roles()["Roles"]},
        "providers": {e["Arn"]: _provider(iam, e["Arn"]) for e in providers},
        "buckets": {e["Name"]: _bucket(s3, e["Name"]) for e in s3.list_buckets()["Buckets"]},
    }


def births(iam, s3):
    """What would differ if one of them had been deleted and made again."""
    providers = iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]
    return (
        [each["RoleId"] for each in iam.list_roles()["Roles"]],
        [
            iam.get_open_id_connect_provider(OpenIDConnectProviderArn=each["Arn"])["CreateDate"]
            for each in providers
        ],
        [each["CreationDate"] for each in s3.list_buckets()["Buckets"]],
    )


def restore(state, iam, s3):
    for provider in state["providers"].values():
        iam.create_open_id_connect_provider(**provider)
    for name, role in state["roles"].items():
        trust = json.dumps(role["trust"])
        iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust, **role["settings"])
        for arn in role["attached"]:
            iam.attach_role_policy(RoleName=name, PolicyArn=arn)
        for policy, document in role["inline"].items():
            iam.put_role_policy(
                RoleName=name, PolicyName=policy, PolicyDocument=json.dumps(document)
            )
    for name, bucket in state["buckets"].items():
        location = {"LocationConstraint": bucket["region"]}
        s3.create_bucket(Bucket=name, CreateBucketConfiguration=location)
        s3.put_bucket_tagging(Bucket=name, Tagging={"TagSet": bucket["tags"]})
        s3.put_public_access_block(Bucket=name, PublicAccessBlockConfiguration=bucket["block"])
        s3.put_bucket_policy(Bucket=name, Policy=json.dumps(bucket["policy"]))
        for key, each in bucket["objects"].items():
            s3.put_object(Bucket=name, Key=key, **each | {"Body": json.dumps(each["Body"])})


def _role(iam, name):
    role = iam.get_role(RoleName=name)["Role"]
    attached = iam.list_attached_role_policies(RoleName=name)["AttachedPolicies"]
    return {
        "settings": _only(role, "Path", "Description", "MaxSessionDuration", "Tags"),
        "trust": role["AssumeRolePolicyDocument"],
        "attached": [each["PolicyArn"] for each in attached],
        "inline": {
            policy: iam.get_role_policy(RoleName=name, PolicyName=policy)["PolicyDocument"]
            for policy in iam.list_role_policies(RoleName=name)["PolicyNames"]
        },
    }


def _provider(iam, arn):
    provider = iam.get_open_id_connect_provider(OpenIDConnectProviderArn=arn)
    settings = _only(provider, "ClientIDList", "ThumbprintList", "Tags")
    return {"Url": f"https://{provider['Url']}", **settings}


def _bucket(s3, name):
    def stored(key):
        found = s3.get_object(Bucket=name, Key=key)
        settings = _only(found, "ContentType", "Metadata", "ServerSideEncryption")
        return {"Body": json.load(found["Body"]), **settings}

    return {
        "region": s3.get_bucket_location(Bucket=name)["LocationConstraint"],
        "tags": s3.get_bucket_tagging(Bucket=name)["TagSet"],
        "block": s3.get_public_access_block(Bucket=name)["PublicAccessBlockConfiguration"],
        "policy": json.loads(s3.get_bucket_policy(Bucket=name)["Policy"]),
        "objects": {
            e["Key"]: stored(e["Key"]) for e in s3.list_objects_v2(Bucket=name)["Contents"]
        },
    }


def _only(answer, *names):
    return {name: answer[name] for name in names if answer.get(name)}
