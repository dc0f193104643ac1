import { describe, expect, test } from 'vitest';
import { hasKubernetes } from '../../support/kubernetes.ts';
import { needs } from '../../support/programs.ts';
import { inNamespace, protectedCall, showing, undo, undoExactly, useCluster } from './cluster.ts';
import { CHART } from './manifests.ts';

const helm = needs('helm', 'bash scripts/services/kubernetes.sh');

describe.skipIf(!hasKubernetes || !helm)('helm', () => {
  useCluster();

  const colour = 'kubectl get configmap settings -o jsonpath={.data.colour}';

  test('after an uninstall is undone, history and upgrade work again', async () => {
    const here = inNamespace();
    here.sh(`${CHART}helm install shop ./chart --set colour=red; helm upgrade shop ./chart --set colour=blue`);
    const state = `helm history shop; ${showing('deployments,configmaps')}`;
    const before = here.sh(state);
    await protectedCall(here, 'helm uninstall shop');
    expect(here.try('helm history shop').status).toBe(1);

    await here.forgetLocalCopies();
    await undoExactly(here);
    expect(here.sh(state)).toBe(before);
    expect(here.sh(`helm upgrade shop ./chart --set colour=green >/dev/null; ${colour}`)).toBe('green');
  });

  test('an install, an upgrade and a rollback are undone in turn', async () => {
    const here = inNamespace();
    here.sh(CHART);
    await protectedCall(here, 'helm upgrade --install shop ./chart --set colour=red');
    await protectedCall(here, 'helm upgrade shop ./chart --set colour=blue,extra=true');
    await protectedCall(here, 'helm rollback shop');
    const state = `${colour}; kubectl get secrets -o name; helm list -o json | grep -o '"revision":"."'`;
    await undoExactly(here);
    expect(here.sh(state)).toMatch(/^bluesecret\/extra\n.*"revision":"2"/s);
    await undoExactly(here);
    expect(here.sh(state)).toBe('redsecret/sh.helm.release.v1.shop.v1\n"revision":"1"\n');
    await undoExactly(here);
    expect(here.sh('kubectl get deployments,secrets -o name; helm list -q')).toBe('');
  });

  test('the records of a release that has been installed again are left alone', async () => {
    const here = inNamespace();
    here.sh(`${CHART}helm install shop ./chart --set colour=red`);
    await protectedCall(here, 'helm upgrade shop ./chart --set colour=blue');
    here.sh('helm upgrade shop ./chart --set colour=green');
    const before = here.sh(`helm history shop; ${colour}`);
    expect((await undo(here))['Secret/sh.helm.release.v1.shop.v1']).toBe(
      'conflict: the release shop has a later revision',
    );
    expect(here.sh(`helm history shop; ${colour}`)).toBe(before);
  });
});
