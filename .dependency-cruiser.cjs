/** A module may import itself and the modules of earlier layers. */
const layers = [
  ['diagnostics'],
  ['bytes', 'time'],
  ['columns', 'log', 'duckdb'],
  ['topology', 'correlator', 'events', 'formats', 'lake'],
  ['relay', 'client'],
  ['monitor', 'land', 'populate', 'bridge'],
  ['app'],
  ['server'],
  ['cli', 'console'],
];

const layerRules = layers.map((modules, index) => ({
  name: `layer-${index + 1}`,
  severity: 'error',
  from: { path: `^src/(${modules.join('|')})/` },
  to: { path: `^src/(${layers.slice(index).flat().join('|')})/`, pathNot: '^src/$1/' },
}));

module.exports = {
  forbidden: [
    ...layerRules,
    {
      name: 'every-module-has-a-layer',
      severity: 'error',
      from: {},
      to: { path: '^src/', pathNot: `^src/(${layers.flat().join('|')})/` },
    },
    {
      name: 'console-only-talks-to-the-server',
      severity: 'error',
      from: { path: '^src/console/' },
      to: { pathNot: '^(src/console/|src/app/reports\\.ts$|node_modules/preact/)' },
    },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    { name: 'resolvable', severity: 'error', from: {}, to: { couldNotResolve: true } },
    {
      name: 'kafkajs-stays-in-its-adapter',
      severity: 'error',
      from: { pathNot: '^src/log/kafka/' },
      to: { path: '^node_modules/kafkajs/' },
    },
    {
      name: 'client-never-loads-duckdb',
      severity: 'error',
      from: { path: '^src/client/' },
      to: { path: '^node_modules/@duckdb/', reachable: true },
    },
  ],
  options: {
    parser: 'swc',
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default'],
    },
  },
};
