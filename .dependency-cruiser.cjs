/** A module may import itself and the modules of earlier layers. */
const layers = [
  ['diagnostics'],
  ['bytes', 'time', 'sqlite'],
  ['columns', 'log', 'duckdb'],
  ['topology', 'correlator', 'events', 'formats', 'lake'],
  ['relay', 'client'],
  ['monitor', 'land', 'populate', 'bridge'],
  ['app'],
  ['server'],
  ['cli'],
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
    // The parser can't read TSX. The build checks what the console imports.
    exclude: { path: '^src/console/' },
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default'],
    },
  },
};
