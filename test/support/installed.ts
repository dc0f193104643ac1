const LOCK = '{"packages":{"node_modules/lib":{"version":"1.0.0"}}}';

/** Leaves in the working folder what npm does when it has installed one package, without the time that npm takes. */
export const INSTALLED_LIB = `mkdir -p node_modules/lib; echo {} >package.json; echo '${LOCK}' >package-lock.json
  echo lib >node_modules/lib/index.js; echo {} >node_modules/lib/package.json; cp package-lock.json node_modules/.package-lock.json`;
