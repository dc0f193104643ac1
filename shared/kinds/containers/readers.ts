import { always, each, type Readers, subcommands, unless } from '../../shell/rules/reader.ts';

const listing = subcommands(each('ls list inspect', always));

const compose = subcommands(
  { ...each('ps ls logs top images port version', always), config: unless('-o --output --lock-image-digests') },
  '-f= -p= --file= --project-name= --project-directory= --profile= --env-file=',
);

const docker = subcommands(
  {
    ...each('ps images inspect logs top stats port diff history info version search events', always),
    ...each('volume network node secret config plugin', listing),
    container: subcommands(each('ls list ps inspect logs top stats port diff', always)),
    image: subcommands(each('ls list inspect history', always)),
    service: subcommands(each('ls ps inspect logs', always)),
    context: subcommands(each('ls list inspect show', always)),
    system: subcommands(each('df info events', always)),
    compose,
  },
  '-c= -H= --context= --host=',
);

export const readers: Readers = { other: { docker, podman: docker, 'docker-compose': compose } };
