import * as path from "node:path";
import { App, TerraformOutput, TerraformStack, TerraformVariable } from "cdktn";
import { Construct } from "constructs";

import { CertificatePatch } from "./.gen/providers/windlass/certificate-patch";
import { ChallManager } from "./.gen/providers/windlass/chall-manager";
import { ClusterAddons } from "./.gen/providers/windlass/cluster-addons";
import { ClusterAuth } from "./.gen/providers/windlass/cluster-auth";
import { DataWindlassObject } from "./.gen/providers/windlass/data-windlass-object";
import { HelmRelease } from "./.gen/providers/windlass/helm-release";
import { Manifest } from "./.gen/providers/windlass/manifest";
import { NamespacedControllerResource } from "./.gen/providers/windlass/namespaced-controller-resource";
import { Patch } from "./.gen/providers/windlass/patch";
import { Project } from "./.gen/providers/windlass/project";
import { WindlassProvider } from "./.gen/providers/windlass/provider";

class ClusterStack extends TerraformStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    const kubeconfig = new TerraformVariable(this, "kubeconfig", { type: "string" });
    new WindlassProvider(this, "windlass", { configPath: kubeconfig.stringValue });
  }
}

/** An application in a namespace of its own. It runs on any cluster. */
class Shop extends ClusterStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);

    const project = new Project(this, "project", { name: "cdk-shop" });

    const release = new HelmRelease(this, "hello", {
      name: "hello",
      namespace: project.namespace,
      chart: path.resolve("../demo/charts/hello"),
      valuesObject: { replicas: 2 },
      valuesWo: "greeting: Hello from CDK",
      valuesWoVersion: 1,
    });

    new Manifest(this, "settings", {
      namespace: project.namespace,
      object: {
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: "settings" },
        data: { chartVersion: release.chartVersion },
      },
    });

    new Patch(this, "no_token", {
      object: {
        apiVersion: "v1",
        kind: "ServiceAccount",
        metadata: { name: "default", namespace: project.namespace },
        automountServiceAccountToken: false,
      },
    });

    const deployment = new DataWindlassObject(this, "deployment", {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: release.name, namespace: project.namespace },
      dependsOn: [release],
    });

    new TerraformOutput(this, "status", { value: release.status });
    new TerraformOutput(this, "spec", { value: deployment.object.lookup("spec") });
  }
}

/** What a platform team owns. It needs the add-ons' repositories and the CRDs that it names. */
class Platform extends ClusterStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);

    const addons = new ClusterAddons(this, "addons", {
      clusterName: "staging",
      ingress: { default: { domain: "apps.example.com" } },
    });

    new ClusterAuth(this, "auth", { accountId: "123456789012", clusterAdmins: ["alice"] });

    new CertificatePatch(this, "certificate", {
      metadata: { name: "web", namespace: "shop" },
      spec: { duration: "2160h", privateKey: { algorithm: "ECDSA" } },
      dependsOn: [addons],
    });

    new NamespacedControllerResource(this, "config_connector", {
      metadata: { name: "cnrm-controller-manager", namespace: "shop" },
      spec: { containers: [{ name: "manager", resources: { limits: { memory: "1Gi" } } }] },
    });

    const challManager = new ChallManager(this, "chall_manager", { name: "ctf" });
    new TerraformOutput(this, "endpoint", { value: challManager.endpoint });
  }
}

const app = new App();
new Shop(app, "shop");
new Platform(app, "platform");
app.synth();
