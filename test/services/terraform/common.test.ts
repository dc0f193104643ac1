import { describe } from 'vitest';
import { driverSuite } from '../../support/driver-suite.ts';
import { deploy, tofu } from '../../support/terraform.ts';

describe.skipIf(!tofu)('OpenTofu', () => {
  driverSuite({
    kind: 'terraform',
    given: (here) => deploy(here, 'tofu', [], 'resource "terraform_data" "a" { count = 2 }'),
    call: "tofu destroy -auto-approve -target 'terraform_data.a[1]'",
    state: `tofu state pull | jq -c '.resources[] | select(.name == "a")'`,
    traces: `find . -printf '%p %T@ %s\\n' | sort; cat terraform.tfstate`,
    later: {
      work: `echo 'resource "terraform_data" "b" {}' > b.tf; tofu apply -auto-approve -target=terraform_data.b`,
      stays: 'tofu state show terraform_data.b',
    },
    cutOff: (here) => here.install({ tofu: 'sleep 30' }),
  });
});
