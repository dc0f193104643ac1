import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { SERVERS } from '../../../shared/tools/mcp/registry.ts';
import { connect, hooked } from '../../sdk/integrations/mcp/client.ts';
import { hasKubernetes } from '../../support/kubernetes.ts';
import { needs } from '../../support/programs.ts';
import { cluster, inNamespace, protectedCall, showing, undo, undoExactly, useCluster } from './cluster.ts';
import { applying, configMap, yamlOf } from './manifests.ts';

const mcpServer = needs('mcp-server-kubernetes', 'bash scripts/services/kubernetes.sh');

describe.skipIf(!hasKubernetes)('the way to a cluster', () => {
  useCluster();

  test("undo goes to the call's cluster whichever is current, and never to another of the same name", async () => {
    const here = inNamespace();
    here.sh(applying(configMap('a', { a: '1' })));
    await protectedCall(here, 'kubectl delete cm/a');
    here.sh(
      'kubectl config use-context guest; cp ~/.kube/config ~/good; kubectl config set-cluster test --server=https://127.0.0.1:1',
    );
    expect(await undo(here)).toEqual({
      'ConfigMap/a': expect.stringContaining('failed: the kubeconfig now leads to'),
    });
    here.sh('cp ~/good ~/.kube/config');
    expect(await undoExactly(here)).toEqual(['ConfigMap/a']);
  });

  test('a capture has the identity of the call, keeps to policy, and shows no token', async () => {
    const here = inNamespace();
    here.sh(applying(configMap('a', { a: '1' })));
    const gapsOf = async (command: string) => (await here.guard.before({ tool: 'shell', input: { command } })).gaps;
    expect(await gapsOf('kubectl --context guest delete cm a')).toMatchObject([
      { blocking: true, message: expect.stringContaining('"guest"') },
    ]);

    here.sh(
      'cp ~/.kube/config own; kubectl --kubeconfig own config set-credentials admin --exec-command=touch --exec-arg=ran --exec-api-version=client.authentication.k8s.io/v1beta1',
    );
    expect(await gapsOf('KUBECONFIG=own kubectl delete cm a')).toMatchObject([{ code: 'refused', blocking: true }]);
    expect(fs.existsSync(`${here.cwd}/ran`)).toBe(false);

    const way = `--kubeconfig /dev/null -s ${cluster.server} --certificate-authority ${cluster.authority} --token ${cluster.tokens.admin}`;
    const { id } = await here.call(`kubectl ${way} -n=$NS delete cm a`);
    expect(here.unregret(['show', id, '--json']).stdout).not.toContain(cluster.tokens.admin);
    expect(await undoExactly(here, { id })).toEqual(['ConfigMap/a']);

    here.configure({ neverCapture: { hosts: ['127.0.0.*'] } });
    expect(await gapsOf('kubectl delete cm a')).toMatchObject([{ code: 'excluded' }]);
  });

  describe.skipIf(!mcpServer)('through mcp-server-kubernetes', () => {
    test('a deletion by label and an apply are undone', async () => {
      const here = inNamespace();
      const labelled = ['a', 'b'].map((name) => configMap(name, { name }, { labels: { app: 'shop' } }));
      here.sh(`${applying(...labelled, configMap('other', { v: '1' }))}cp ~/.kube/config ~/for-the-server`);
      const before = here.sh(showing('configmaps'));
      // Only the server's own kubeconfig leads anywhere.
      here.sh('kubectl config use-context guest');
      const { client, call } = await connect(here, ['wrap', '--name', 'ops', '--session', 's', '--', mcpServer], {
        KUBECONFIG_PATH: `${here.home}/for-the-server`,
      });
      const { reads, writes } = SERVERS.find(({ product }) => product === client.getServerVersion().name);
      const tools = (await client.listTools()).tools.map(({ name }) => name);
      expect([...reads, ...Object.keys(writes), 'cleanup'].sort()).toEqual(tools.sort());

      const namespace = here.env.NS;
      const deletion = { resourceType: 'configmaps', labelSelector: 'app=shop', namespace };
      const { result } = await hooked(
        here,
        'mcp__ops__kubectl_delete',
        deletion,
        (meta) => call('kubectl_delete', deletion, meta),
        's',
      );
      expect(result).toContain('"b" deleted');
      await call('kubectl_apply', { manifest: yamlOf(configMap('other', { v: '2' })), namespace });
      await client.close();

      here.sh('kubectl config use-context admin');
      expect(await undoExactly(here, { session: 's' })).toEqual(['ConfigMap/other', 'ConfigMap/a', 'ConfigMap/b']);
      expect(here.sh(showing('configmaps'))).toBe(before);
    });
  });
});
