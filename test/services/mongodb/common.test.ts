import { describe } from 'vitest';
import { driverSuite } from '../../support/driver-suite.ts';
import { mongod } from '../../support/mongodb.ts';
import { freePort } from '../../support/server-program.ts';
import { shop, useServer } from './shop.ts';

describe.skipIf(!mongod)('MongoDB', () => {
  useServer();

  driverSuite({
    kind: 'mongodb',
    given: shop,
    call: `echo '{"_id": 1}' | mongoimport --quiet "$SHOP" -c users --drop`,
    state: `mongoexport --quiet $SHOP -c users --jsonFormat canonical -q '{"_id": {"$ne": "later"}}' | sort | cut -c-2000`,
    later: {
      work: `echo '{"_id": "later"}' | mongoimport --quiet $SHOP -c users`,
      stays: 'mongoexport --quiet $SHOP -c users | grep -q later',
    },
    async cutOff(here) {
      here.env.SHOP = `mongodb://127.0.0.1:${await freePort()}/shop`;
    },
  });
});
