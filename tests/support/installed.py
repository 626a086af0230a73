"""Standing in for the kubelet and kube-proxy, after an install on a bare cluster."""

from common import install
from devtools.sandbox.ports import LOOPBACK

OURS = "--selector=app.kubernetes.io/name=grantkeeper"


def start_pair(cluster):
    """Run the installed Deployments' commands, as a kubelet would."""
    deployments = cluster.kubectl.items("deployments", "--all-namespaces", OURS)
    cluster.use_deployments({each["metadata"]["name"]: each for each in deployments})
    cluster.controller.start(wait=False)
    cluster.webhook.start()
    cluster.controller.wait_ready()


def route_service(cluster, namespace=install.NAMESPACE):
    """Lead the Service to the local webhook, as kube-proxy would lead it to a Pod."""
    spec = {"type": "ExternalName", "externalName": LOOPBACK, "clusterIP": "", "clusterIPs": []}
    cluster.kubectl.within(namespace).patch("service", install.WEBHOOK, {"spec": spec})
    cluster.route_to(cluster.webhook)
