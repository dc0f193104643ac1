import { describe } from 'vitest';
import { driverSuite } from '../../support/driver-suite.ts';
import { hasKubernetes } from '../../support/kubernetes.ts';
import { inNamespace, useCluster } from './cluster.ts';
import { applying, configMap } from './manifests.ts';

describe.skipIf(!hasKubernetes)('kubectl', () => {
  useCluster();

  driverSuite({
    kind: 'kubernetes',
    given: (here) =>
      inNamespace(here).sh(
        applying(...['a', 'b'].map((name) => configMap(name, { name }, { labels: { app: 'shop' } }))),
      ),
    call: 'kubectl delete configmaps -l app=shop',
    state: "kubectl get configmaps -l app=shop,!later -o jsonpath='{.items[*].metadata.name} {.items[*].data}'",
    traces: 'kubectl get configmaps -l app=shop -o yaml --show-managed-fields',
    later: {
      work: applying(configMap('c', {}, { labels: { app: 'shop', later: 'yes' } })),
      stays: 'kubectl get configmap c',
    },
    cutOff: (here) => here.sh('kubectl config set-cluster test --server=https://127.0.0.1:1'),
  });
});
