import { describe, expect, test } from 'vitest';
import { classify } from '../../../../shared/planner/classify.ts';
import { plan } from '../../../../shared/planner/plan.ts';
import { DEFAULT_POLICY } from '../../../../shared/protocol/backups/policy.ts';
import { SHELL } from '../../../../shared/tools/rulebook.ts';
import { CWD, HOME, type Machine, planOn } from '../../../support/planner.ts';

const stepsOf = (planned) => planned.steps.filter(({ kind }) => kind === 'kubernetes');
const selections = (command: string, machine?: Machine) =>
  stepsOf(planOn(command, machine)).flatMap(({ target }) => target.selections);
const accessOf = (command: string, machine?: Machine) => stepsOf(planOn(command, machine))[0].target.access;
const stops = (command: string) => planOn(command).gaps.some(({ blocking }) => blocking);
const named = (effect: string, type: string, ...names: string[]) => ({ by: 'type', effect, type, names });

describe('kubectl', () => {
  test.each([
    ['kubectl delete ns a b', [named('delete', 'ns', 'a', 'b')]],
    [
      'kubectl -n=shop delete deploy/a svc/b deploy/c --wait=false',
      [
        { ...named('delete', 'deploy', 'a', 'c'), namespace: 'shop' },
        { ...named('delete', 'svc', 'b'), namespace: 'shop' },
      ],
    ],
    ['for n in a b; do kubectl delete --grace-period 0 cm $n; done', [named('delete', 'cm', 'a', 'b')]],
    ['kubectl delete role a=b', [named('delete', 'role', 'a=b')]],
    ['kubectl delete sts db --cascade=orphan', [named('orphan', 'sts', 'db')]],
    [
      'kubectl delete all,pvc -Al app=x',
      [{ by: 'type', effect: 'delete', type: 'all,pvc', selector: 'app=x', allNamespaces: true }],
    ],
    ['kubectl delete pods --all --dry-run=none', [{ by: 'type', effect: 'delete', type: 'pods' }]],
    ['kubectl delete cm "x-$(./pick)"', [{ by: 'type', effect: 'delete', type: 'cm' }]],
    [
      'kubectl delete cm a -n "$(./pick)"',
      [{ by: 'type', effect: 'delete', type: 'cm', allNamespaces: true, fieldSelector: 'metadata.name=a' }],
    ],
    ['kubectl scale sts db --replicas 1', [{ ...named('change', 'sts', 'db'), replicas: 1 }]],
    ['kubectl label cm a b x.io/y=1 z-', [named('change', 'cm', 'a', 'b')]],
    ['kubectl set serviceaccount deploy/web robot', [named('change', 'deploy', 'web')]],
    ['kubectl rollout undo deploy web --to-revision 2', [named('change', 'deploy', 'web')]],
    ['kubectl create secret tls web --cert c --key k', [named('change', 'secret', 'web')]],
    ['kubectl expose deploy/web --port 80', [named('change', 'services', 'web')]],
    [
      'kubectl drain node/a --force',
      [
        named('change', 'nodes', 'a'),
        { by: 'type', effect: 'delete', type: 'pods', allNamespaces: true, fieldSelector: 'spec.nodeName=a' },
      ],
    ],
    [
      'kubectl replace --force -f a.yaml,../b -R',
      [{ by: 'manifest', effect: 'delete', paths: [`${CWD}/a.yaml`, `${CWD}/../b`], recursive: true }],
    ],
    ['cat a.yaml | kubectl apply -f -', [{ by: 'manifest', effect: 'change', paths: [`${CWD}/a.yaml`] }]],
    ['cd k8s && kubectl delete -k prod', [{ by: 'manifest', effect: 'delete', kustomization: `${CWD}/k8s/prod` }]],
    ['echo "kind: A" >a.yaml; kubectl apply -f a.yaml', [{ by: 'manifest', effect: 'change', text: 'kind: A\n' }]],
  ])('%s', (command, expected) => {
    expect(selections(command, { files: { 'a.yaml': 'x', 'k8s/prod/': '' } })).toEqual(expected);
  });

  test("a manifest's file is not read by the planner, and a Secret's values are no part of the target", () => {
    expect(planOn('kubectl apply -f a.yaml').asked.filter(({ kind }) => kind === 'file')).toEqual([]);
    const text = 'kind: Secret\nstringData:\n  a: |\n    one\n\n    two\nmetadata:\n  name: s\n';
    expect(selections(`kubectl apply -f - <<END\n${text}END`)[0].text).toBe('kind: Secret\nmetadata:\n  name: s\n');
  });

  test('what kustomize pipes in is that kustomization, unless an option or another program may change it', () => {
    const built = [{ by: 'manifest', effect: 'delete', kustomization: `${CWD}/config` }];
    expect(selections('kubectl kustomize config | kubectl delete -f -')).toEqual(built);
    expect(selections(`kustomize build ${CWD}/config | kubectl delete -f -`)).toEqual(built);
    expect(stops('kustomize build config | sed s/a/b/ | kubectl delete -f -')).toBe(true);
    expect(stops('kustomize build config --enable-helm | kubectl delete -f -')).toBe(true);
    expect(stops('echo x >>config/a.yaml; kustomize build config | kubectl delete -f -')).toBe(true);
  });

  test('the way to the cluster is that of the call', () => {
    expect(
      accessOf('AWS_PROFILE=prod kubectl --context=p delete cm a --as bob', { env: { KUBECONFIG: 'one:/two' } }),
    ).toEqual({
      options: ['--context', 'p', '--as', 'bob'],
      env: { KUBECONFIG: `${CWD}/one:/two`, AWS_PROFILE: 'prod' },
    });
    expect(accessOf('kubectl create rolebinding r --role a --user bob').options).toEqual([]);
  });

  test('one step has all that a call does to one cluster', () => {
    const steps = stepsOf(planOn('helm uninstall a -n x; kubectl delete ns x; kubectl --context other delete ns x'));
    expect(steps.map(({ target }) => target.selections.length)).toEqual([2, 1]);
  });

  test.each([
    'kubectl get pods -o name | xargs kubectl delete',
    './render | kubectl delete -f -',
    'kubectl --context "$(./pick)" delete cm a',
    'kubectl config use-context prod && kubectl delete ns a',
    'kubens prod; helm uninstall a',
    'kubectl delete --raw /api/v1/namespaces/a',
    'kubectl apply -f a --prune --applyset s',
    'HELM_DRIVER=sql helm uninstall a',
  ])('%s is stopped', (command) => expect(stops(command)).toBe(true));

  test('an apply of unknown text goes ahead with its namespace saved, and is not called complete', () => {
    const command = 'kubectl create cm a -n x --from-file f --dry-run=client -o yaml | kubectl apply -n y -f -';
    expect(selections(command)).toEqual([
      { ...named('change', 'cm', 'a'), namespace: 'x' },
      { by: 'namespace', effect: 'change', namespace: 'y' },
    ]);
    expect(planOn(command).gaps).toContainEqual(expect.objectContaining({ code: 'unresolved', blocking: false }));
  });

  test('an option that may take a word makes the call opaque', () => {
    expect(classify('kubectl delete cm a --novel=1')).toBe('known');
    expect(classify('kubectl delete --novel 1 cm a')).toBe('opaque');
  });

  test('a change of context saves the kubeconfig', () => {
    expect(planOn('kubectl config use-context a').steps[0].target.paths).toMatchObject([
      { path: `${HOME}/.kube/config` },
    ]);
  });

  test.each([
    'kubectl delete ns a --dry-run=server',
    'kubectl set image --local -f a b=c',
    'helm upgrade a repo/b --dry-run',
  ])('%s changes nothing, but is never run ahead of a call', (command) =>
    expect([classify(command), SHELL.canProduce(command)]).toEqual(['read-only', false]),
  );
});

describe('helm', () => {
  const release = (effect: string, more = {}) => ({ by: 'release', name: 'shop', storage: 'secrets', effect, ...more });

  test.each([
    ['helm -n x del shop --keep-history', [release('delete', { namespace: 'x' })]],
    [
      'HELM_NAMESPACE=x HELM_DRIVER=configmap helm rollback shop 3',
      [release('delete', { namespace: 'x', storage: 'configmaps', rollback: 3 })],
    ],
    [
      'helm upgrade --set a=b -f v.yaml -i shop ./chart -n x --create-namespace',
      [release('may-delete', { namespace: 'x' }), named('change', 'namespaces', 'x')],
    ],
  ])('%s', (command, expected) => expect(selections(command)).toEqual(expected));

  test("its options and variables become kubectl's, and the agent's token is not asked for", () => {
    const machine = { env: { HELM_KUBECONTEXT: 'ignored', HELM_KUBEASUSER: 'bob', HELM_KUBETOKEN: 'secret' } };
    const planned = planOn('helm uninstall shop --kube-context prod', machine);
    expect(planned.steps[0].target.access.options).toEqual(['--as', 'bob', '--context', 'prod']);
    expect(planned.asked.map(({ name }) => name)).not.toContain('HELM_KUBETOKEN');
  });
});

describe('mcp-server-kubernetes', () => {
  function planTool(name: string, input: object, env?: object) {
    const call = { tool: 'mcp', input: { server: 'k8s', name, arguments: input }, cwd: CWD };
    const launch = env && {
      argv: ['npx', 'mcp-server-kubernetes'],
      cwd: CWD,
      env,
      origin: { server: 'k8s', folder: CWD },
    };
    const known = { mcp: launch ? { launch } : null, workspace: { root: CWD, protect: [] } };
    for (const facts = []; ; ) {
      const planned = plan({ call, facts }, DEFAULT_POLICY);
      if (planned.status === 'ready') return planned;
      facts.push(...planned.questions.map((question) => ({ ...question, value: known[question.kind] ?? null })));
    }
  }
  const deletion = { resourceType: 'cm', name: 'a; rm -rf x', context: 'prod' };

  test("a call is planned with the server's kubeconfig and its own default namespace", () => {
    expect(planTool('kubectl_delete', deletion, { KUBECONFIG_PATH: '/kc' }).steps.map(({ target }) => target)).toEqual([
      {
        access: { options: ['--context', 'prod'], env: { KUBECONFIG: '/kc' } },
        selections: [{ ...named('delete', 'cm', deletion.name), namespace: 'default' }],
      },
    ]);
    expect(planTool('kubectl_generic', { command: 'get', resourceType: 'pods' }, {}).verdict).toBe('read-only');
  });

  test('a server whose kubeconfig is not known gives no full backup', () => {
    expect(planTool('kubectl_delete', deletion).gaps).toMatchObject([{ code: 'opaque' }]);
    expect(planTool('kubectl_delete', deletion, { K8S_SERVER: 'https://a.example' })).toMatchObject({
      steps: [],
      gaps: [{ blocking: true }],
    });
  });
});
