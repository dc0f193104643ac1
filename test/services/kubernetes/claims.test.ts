import { describe, expect, test } from 'vitest';
import { hasKubernetes } from '../../support/kubernetes.ts';
import type { World } from '../../support/world.ts';
import { cluster, eventually, inNamespace, protectedCall, undo, undoExactly, useCluster } from './cluster.ts';
import { applying, claim, deployment } from './manifests.ts';

describe.skipIf(!hasKubernetes)('a claim', () => {
  useCluster();

  /** A world with a bound claim `data`, which the Deployment `db` mounts unless it is `idle`. */
  async function withClaim(storage: 'erased' | 'retained', idle = false) {
    const here = inNamespace();
    cluster.addNode(here);
    here.sh(`${applying(claim('data', storage), ...(idle ? [] : [deployment('db', 'data')]))}
      kubectl wait pvc/data --for=jsonpath={.status.phase}=Bound --timeout=120s`);
    return here;
  }

  async function inPod(here: World, script: string) {
    const finding =
      'kubectl get pods -l app=db --field-selector status.phase=Running -o jsonpath={.items[0].metadata.name}';
    const name = await eventually(() => here.sh(finding));
    return here.sh(`kubectl -n $NS exec ${name} -- sh -c 'cd /srv/data; ${script}'`);
  }

  const volumeOf = (here: World) => here.sh('kubectl get pvc data -o jsonpath={.spec.volumeName}');

  test('has its data read through a pod, and written to a new volume', async () => {
    const here = await withClaim('erased');
    const tree = 'find . -mindepth 1 -printf "%y %m %p %l\\n" | sort; find . -type f -exec sha256sum {} + | sort';
    const before = await inPod(
      here,
      `mkdir -p "a b/empty"; head -c 3000000 /dev/urandom >"a b/db"; chmod 600 "a b/db"; ln -s "a b" link; ${tree}`,
    );
    const volume = volumeOf(here);
    await protectedCall(here, 'kubectl delete deployment/db pvc/data');
    await eventually(() => expect(here.sh(`kubectl get pv ${volume} --ignore-not-found`)).toBe(''));

    await here.forgetLocalCopies();
    const statuses = await undo(here);
    expect(Object.keys(statuses)).toContain('PersistentVolumeClaim/data/a b/db');
    expect(Object.entries(statuses).filter(([, status]) => !/^(exact|recreated)/.test(status))).toEqual([]);
    expect(await inPod(here, tree)).toBe(before);
    expect(here.sh('kubectl get pods -o name')).not.toContain('unregret');
  });

  test('that no pod mounts stops the call, with the reason', async () => {
    const here = await withClaim('erased', true);
    const { hookSpecificOutput } = here.hook('PreToolUse', 'kubectl delete namespace $NS').json();
    expect(hookSpecificOutput.permissionDecision).toBe('ask');
    expect(hookSpecificOutput.permissionDecisionReason).toContain(
      'PersistentVolumeClaim/data is erased with that claim, and cannot be read: no running pod mounts all of it',
    );
  });

  test('that a StatefulSet deletes as it shrinks is at stake too', async () => {
    const here = inNamespace();
    cluster.addNode(here);
    const { spec } = deployment('db');
    const claims = {
      volumeClaimTemplates: [claim('data', 'erased')],
      persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' },
    };
    here.sh(applying({ ...deployment('db'), kind: 'StatefulSet', spec: { ...spec, ...claims } }));
    await eventually(() => here.sh('kubectl get pvc data-db-0 -o jsonpath={.status.phase} | grep Bound'));
    const { action, gaps } = await here.call('kubectl scale sts db --replicas 0');
    expect({ action, gaps }).toMatchObject({
      action: 'ask',
      gaps: [{ message: expect.stringContaining('data-db-0') }],
    });
    await protectedCall(here, 'kubectl scale sts db --replicas 2');
    const patched = await here.call(`kubectl patch sts db -p '{"spec":{"replicas":0}}'`);
    expect(patched).toMatchObject({ action: 'pass', coverage: 'partial' });
    expect(patched.gaps[0].message).toContain('data-db-0');
  });

  test('whose volume is retained is bound to it again', async () => {
    const here = await withClaim('retained', true);
    const volume = volumeOf(here);
    await protectedCall(here, 'kubectl delete pvc --all');
    expect(await undoExactly(here)).toEqual(['PersistentVolumeClaim/data']);
    here.sh(`kubectl wait pv/${volume} pvc/data --for=jsonpath={.status.phase}=Bound --timeout=120s`);
    expect(volumeOf(here)).toBe(volume);
  });
});
