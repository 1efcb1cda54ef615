"""What a worker, the operator and a pipeline's author can reach."""

import json
from collections.abc import Callable

import pytest

from cluster.cdc import Cdc
from cluster.kubernetes import Cluster, CommandError
from cluster.site import Release, Site

pytestmark = pytest.mark.only("postgres", "external", reason="one server is enough")


def test_a_worker_can_touch_only_its_own_checkpoint_and_status(cluster: Cluster, cdc: Cdc) -> None:
    cdc.start()
    pod = cdc.pod()
    account = f"system:serviceaccount:{cdc.namespace}:{pod.read()['spec']['serviceAccountName']}"
    assert cluster.rights(account, cdc.namespace) == {
        ("get", "configmaps", cdc.checkpoint_name),
        ("update", "configmaps", cdc.checkpoint_name),
        ("patch", "cdcpipelines/status", cdc.name),
    }
    assert cluster.rights(account, "default") == set()
    assert pod.kubectl("exec", "--", "id", "-u").strip() == "65532"


def test_the_operator_stays_in_its_namespace_and_cannot_list_secrets(
    cluster: Cluster, release: Release
) -> None:
    own = cluster.rights(release.account, release.namespace)
    on_secrets = {verb for verb, resource, _ in own if resource == "secrets"}
    assert on_secrets == {"get", "create", "patch", "delete"}
    assert not [right for right in own if {"*", "escalate", "bind"} & set(right[:2])]
    assert cluster.rights(release.account, "default") == set()


def test_another_namespaces_secret_is_out_of_reach(
    site: Site, make_cdc: Callable[..., Cdc], install: Callable[..., Release]
) -> None:
    ours, theirs = site.new_namespace(), site.new_namespace()
    release = install({"watchNamespaces": [ours, theirs]})
    cdc = make_cdc(ours)
    for namespace in (theirs, release.namespace):
        site.cluster.apply(namespace, cdc.secret())
    resource = cdc.resource()
    resource["spec"]["source"]["password"]["secretKeyRef"]["namespace"] = theirs
    with pytest.raises(CommandError, match="unknown field"):
        site.cluster.apply(ours, resource)
    site.cluster.apply(ours, resource, flags=("--validate=false",))
    assert f"the namespace {ours} has no Secret" in cdc.wait_for_reason("SecretUnreadable")


@pytest.mark.parametrize("password", [{"env": "POD_NAME"}, {"file": "/etc/hostname"}], ids=str)
def test_the_operators_files_and_environment_are_refused(
    cdc: Cdc, password: dict[str, str]
) -> None:
    cdc.apply({"source.password": password})
    assert "Use secretKeyRef" in cdc.wait_for_reason("InvalidManifest")
    assert cdc.objects() == set()


def test_kafka_settings_that_run_code_never_reach_a_worker(cdc: Cdc) -> None:
    unsafe = {"plugin.library.paths": "absent", "sasl.kerberos.kinit.cmd": "true"}
    resource = cdc.resource({"paused": True, "kafka.properties": unsafe | {"linger.ms": "7"}})
    with pytest.raises(CommandError, match=r"unknown field .*plugin\.library\.paths"):
        cdc.cluster.apply(cdc.namespace, resource)
    cdc.cluster.apply(cdc.namespace, cdc.secret(), resource, flags=("--validate=false",))
    cdc.wait_for_reason("Paused")
    deployment = cdc.cluster.get("deployments", cdc.namespace, f"{cdc.name}-cdc-worker")
    manifest = deployment["spec"]["template"]["metadata"]["annotations"]["vastcdc.io/manifest"]
    assert json.loads(manifest)["spec"]["kafka"]["properties"] == {"linger.ms": "7"}
