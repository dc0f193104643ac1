import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { hasKubernetes } from '../../support/kubernetes.ts';
import { eventually, inNamespace, protectedCall, showing, undo, undoExactly, useCluster } from './cluster.ts';
import { applying, configMap, deployment, job, pod, secret, service, widgets, yamlOf } from './manifests.ts';

describe.skipIf(!hasKubernetes)('kubectl', () => {
  useCluster();

  test('a deleted namespace comes back from the hook, with its rollout history, and no finished job runs again', async () => {
    const here = inNamespace();
    await eventually(() => here.sh('kubectl get serviceaccount default'));
    here.sh(
      applying(
        deployment('web'),
        service('web'),
        configMap('settings', { a: 'é\n' }),
        secret('login', { password: 'hunter2-x9' }),
        pod('bare'),
        job('waiting'),
        job('migration'),
      ),
    );
    const time = '"2026-01-01T00:00:00Z"';
    const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
    here.sh(`kubectl set image deployment/web app=app.invalid/app:2
      kubectl patch job migration --type merge -p '{"spec":{"suspend":true}}'
      kubectl wait job/migration --for=condition=Suspended --timeout=120s
      kubectl patch job migration --subresource status --type merge -p '{"status":{"active":0,"terminating":0,"startTime":${time},"completionTime":${time},"conditions":${JSON.stringify(conditions)}}}'`);
    await eventually(() => expect(here.sh('kubectl rollout history deployment/web')).toMatch(/^2 /m));
    const state = `${showing('deployments,services,configmaps,secrets')}; kubectl rollout history deployment/web`;
    const before = here.sh(state);

    const command = `kubectl delete namespace ${here.env.NS}`;
    expect(here.hook('PreToolUse', command)).toMatchObject({ status: 0, stdout: '' });
    here.sh(command);
    here.hook('PostToolUse', command);
    expect(here.sh(showing('deployments,secrets'))).toBe('');

    const [{ id, coverage }] = here.unregret(['list', '--json']).json();
    expect(coverage).toBe('full');
    const { stdout: diff } = here.unregret(['diff', id]);
    expect(diff).toContain('"password": "***');
    expect(diff).not.toMatch(new RegExp(`hunter2|${btoa('hunter2-x9')}`));
    const { items } = here.unregret(['undo', '--yes', '--json']).json();
    expect(items.filter(({ status }) => status !== 'exact')).toMatchObject([
      { label: `${here.env.NS}/Job.batch/migration`, status: 'kept' },
    ]);
    await eventually(() => expect(here.sh(state)).toBe(before));
    expect(here.sh('kubectl get pod/bare jobs/waiting -o name; kubectl get jobs -o name')).not.toContain('migration');
  });

  test('a CRD comes back with its objects in every namespace, and with what they own', async () => {
    const here = inNamespace();
    here.sh(`${applying(widgets)}kubectl wait crd/widgets.example.com --for=condition=Established
      for home in $NS default; do
        echo '{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {serial: 9007199254740993}}' | sed 's/^/--- \\n/' | kubectl -n $home create -f -
      done`);
    const owner = () => here.sh('kubectl get widget w -o jsonpath={.metadata.uid}');
    const ownerReferences = [
      { apiVersion: 'example.com/v1', kind: 'Widget', name: 'w', uid: owner(), controller: true },
    ];
    here.sh(applying(secret('issued', { key: 'k' }, { ownerReferences })));
    const state = `${showing('widgets -A')}; ${showing('secrets')}`;
    const before = here.sh(state);
    expect(before).toContain('9007199254740993');

    await protectedCall(here, 'kubectl delete crd widgets.example.com');
    expect(await undoExactly(here)).toEqual(expect.arrayContaining(['Secret/issued', 'default/Widget.example.com/w']));
    expect(here.sh(state)).toBe(before);
    expect(here.sh('kubectl get secret issued -o jsonpath={..ownerReferences[0].uid}')).toBe(owner());
  });

  test('apply is undone from a file, a folder, a kustomization and standard input', async () => {
    const here = inNamespace();
    here.sh(
      `${applying(...['a', 'b', 'c', 'd'].map((name) => configMap(name, { old: name })))}mkdir -p k8s/deep overlay`,
    );
    const changed = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  new: x\n`;
    fs.writeFileSync(`${here.cwd}/a.yaml`, `\ufeff# comment\n${changed('a')}`.replaceAll('\n', '\r\n'));
    fs.writeFileSync(`${here.cwd}/k8s/deep/b.yml`, changed('b') + yamlOf(secret('made')));
    fs.writeFileSync(`${here.cwd}/overlay/c.yaml`, changed('c'));
    fs.writeFileSync(`${here.cwd}/overlay/kustomization.yaml`, 'resources: [c.yaml]');
    const before = here.sh(showing('configmaps,secrets'));

    await protectedCall(
      here,
      `kubectl apply -f a.yaml -Rf k8s; kubectl apply -k overlay; kubectl apply -f - <<END\n${changed('d')}END`,
    );
    expect(await undoExactly(here)).toEqual([
      'ConfigMap/a',
      'ConfigMap/b',
      'ConfigMap/c',
      'ConfigMap/d',
      'Secret/made',
    ]);
    expect(here.sh(showing('configmaps,secrets'))).toBe(before);
  });

  test('what apply prunes, and what replace --force makes anew, come back', async () => {
    const here = inNamespace();
    const labelled = (name: string) => configMap(name, { name }, { labels: { set: 'one' } });
    here.sh(applying(labelled('stays'), labelled('pruned'), { ...configMap('fixed', { v: '1' }), immutable: true }));
    fs.writeFileSync(`${here.cwd}/set.yaml`, yamlOf(labelled('stays')));
    fs.writeFileSync(`${here.cwd}/fixed.yaml`, yamlOf({ ...configMap('fixed', { v: '2' }), immutable: true }));
    const before = here.sh(showing('configmaps'));
    await protectedCall(here, 'kubectl apply -f set.yaml --prune -l set=one; kubectl replace --force -f fixed.yaml');
    expect(await undoExactly(here)).toEqual(['ConfigMap/fixed', 'ConfigMap/pruned']);
    expect(here.sh(showing('configmaps'))).toBe(before);
  });

  test('a deletion that the call did not wait for is undone, also for a user with rights in one namespace', async () => {
    const here = inNamespace();
    here.sh(`${applying(deployment('web'))}kubectl create rolebinding guest --clusterrole edit --user guest`);
    await eventually(() => here.sh('kubectl --context guest get replicasets -o name | grep web'));
    const before = here.sh(showing('deployments'));
    const command = 'kubectl --context guest delete deploy web --cascade=foreground --wait=false';
    expect(await here.call(command)).toMatchObject({
      action: 'warn',
      coverage: 'partial',
      gaps: [{ code: 'unreadable' }],
    });
    expect(await undoExactly(here)).toEqual(['Deployment.apps/web', expect.stringMatching(/^ReplicaSet/)]);
    expect(here.sh(showing('deployments'))).toBe(before);
  });

  test("a Service whose address was taken, and a service account's token, are recreated", async () => {
    const here = inNamespace();
    const annotations = { 'kubernetes.io/service-account.name': 'robot' };
    const token = { ...secret('token', {}, { annotations }), type: 'kubernetes.io/service-account-token' };
    here.sh(`kubectl create serviceaccount robot; ${applying(service('web'), token)}`);
    const hasToken = () => expect(here.sh('kubectl get secret token -o jsonpath={.data.token}')).not.toBe('');
    await eventually(hasToken);
    const address = here.sh('kubectl get service web -o jsonpath={.spec.clusterIP}');
    await protectedCall(here, 'kubectl delete service/web secret/token serviceaccount/robot');
    here.sh(`kubectl create service clusterip other --tcp 80 --clusterip ${address}`);
    expect(await undo(here)).toEqual({
      'Secret/token': 'recreated: the cluster issues a new token',
      'Service/web': 'recreated: its address or node port was taken, so it has a new one',
      'ServiceAccount/robot': 'exact',
    });
    await eventually(hasToken);
  });

  test('later work on other fields stays, and on the same field is a conflict', async () => {
    const here = inNamespace();
    here.sh(applying(deployment('web'), configMap('settings', { a: '1' })));
    await protectedCall(
      here,
      `kubectl set image deploy/web app=app.invalid/app:2 && kubectl patch cm settings -p '{"data":{"a":"2"}}'`,
    );
    here.sh(
      `kubectl scale deploy web --replicas 3; kubectl set env deploy/web A=b; kubectl patch cm settings -p '{"data":{"a":"3"}}'`,
    );
    expect(await undo(here)).toEqual({
      'ConfigMap/settings': 'conflict: it was changed after the call',
      'Deployment.apps/web': 'exact',
    });
    const fields = '{.spec.replicas} {.spec..image} {.spec..env[0].name}';
    expect(here.sh(`kubectl get deploy web -o jsonpath='${fields}'`)).toBe('3 app.invalid/app:1 A');
  });

  test('a namespace that the call made stays while it holds later work', async () => {
    const here = inNamespace();
    await protectedCall(here, 'kubectl create ns $NS-new && kubectl -n $NS-new create secret generic first');
    here.sh('kubectl -n $NS-new create configmap later');
    expect(Object.values(await undo(here))).toEqual([
      expect.stringMatching(/^kept: .*ConfigMap\/later would be deleted/),
      'exact',
    ]);
    expect(here.sh('kubectl -n $NS-new get configmap/later -o name; kubectl -n $NS-new get secrets -o name')).toBe(
      'configmap/later\n',
    );
  });

  test('the plain commands bring back a namespace', async () => {
    const here = inNamespace();
    here.sh(applying(deployment('web'), service('web'), secret('login', { a: 'b' })));
    const state = 'kubectl get deployments,services,secrets -o jsonpath="{.items[*].spec} {.items[*].data}"';
    const before = here.sh(state);
    const [{ command, restore }] = here
      .unregret(['plan', '--json', '--', 'kubectl', 'delete', 'ns', here.env.NS])
      .json().steps;
    here.sh(`(${command}) >saved; kubectl delete ns $NS; (${restore}) <saved`);
    expect(here.sh(state)).toBe(before);
  });
});
