import type { JSX } from 'preact';
import type { FlowNode, FlowReport } from '../../app/reports.js';
import { urlOf } from '../api.js';
import { useLoad, useTopology } from '../hooks.js';
import { Chart } from '../parts/chart.js';
import { layOut } from '../parts/flow-layout.js';
import { Empty, Loaded, Notice, Page, Panel } from '../parts/page.js';
import { compact, counted, duration } from '../wording.js';

const [WIDTH, HEIGHT, STEP_X, STEP_Y, MARGIN] = [184, 78, 224, 100, 4];
const MAX_NAME_LENGTH = 20;
const KINDS = {
  topic: 'Topic',
  table: 'Table',
  monitor: 'Monitor',
  land: 'Land',
  stage: 'Stage',
  localTable: 'Local table',
};

function captionOf({ figures }: FlowNode): string {
  const { perSecond, lag, pending, files, held, staged, behind } = figures;
  return [
    perSecond !== undefined && `${compact(perSecond)}/s`,
    staged !== undefined && `${compact(staged)} staged`,
    lag !== undefined && `lag ${compact(lag)}`,
    pending !== undefined && `${compact(pending)} pending`,
    files !== undefined && (files > 0 ? counted(files, 'file') : 'No file waits'),
    held && `${compact(held)} held`,
    behind !== undefined && (behind > 0 ? `${compact(behind)} behind` : 'Up to date'),
  ]
    .filter(Boolean)
    .join(' · ');
}

function useLinks(): (node: FlowNode) => string | undefined {
  const { monitors } = useTopology();
  return ({ kind, name }) =>
    ({
      topic: undefined,
      table: `#/monitors/${monitors.find(({ table }) => table === name)?.name ?? ''}`,
      monitor: `#/monitors/${name}`,
      land: `#/land/${name}`,
      stage: `#/data/entities/${name}`,
      localTable: `#/populator/${name}`,
    })[kind];
}

function Node({ node, x, y }: { node: FlowNode; x: number; y: number }): JSX.Element {
  const { kind, name, trouble, figures } = node;
  const href = useLinks()(node);
  const age = figures.pending ? `The oldest key has waited ${duration(figures.oldestAgeMs!)}.` : '';
  const drawing = (
    <g class={`node ${kind} ${trouble ? 'troubled' : ''}`} transform={`translate(${x} ${y})`}>
      <title>{`${KINDS[kind]} ${name}: ${captionOf(node)}. ${trouble ?? age}`}</title>
      <rect width={WIDTH} height={HEIGHT} rx="9" />
      <circle cx="17" cy="18" r="4" />
      <text class="kind" x="27" y="22">
        {KINDS[kind]}
      </text>
      {trouble && (
        <text class="mark" x={WIDTH - 12} y="22">
          ▲ Trouble
        </text>
      )}
      <text class="name" x="13" y="44">
        {name.length > MAX_NAME_LENGTH ? `${name.slice(0, MAX_NAME_LENGTH - 1)}…` : name}
      </text>
      <text class="caption" x="13" y="64">
        {captionOf(node) || '…'}
      </text>
    </g>
  );
  return href ? <a href={href}>{drawing}</a> : drawing;
}

function Graph({ flow }: { flow: FlowReport }): JSX.Element {
  const places = layOut(flow);
  const cornerOf = (id: string): { x: number; y: number } => {
    const { column, row } = places.get(id)!;
    return { x: MARGIN + column * STEP_X, y: MARGIN + row * STEP_Y };
  };
  const corners = flow.nodes.map(({ id }) => cornerOf(id));
  const width = Math.max(...corners.map(({ x }) => x)) + WIDTH + MARGIN;
  const height = Math.max(...corners.map(({ y }) => y)) + HEIGHT + MARGIN;
  const edge = ({ from, to }: FlowReport['edges'][0]): JSX.Element => {
    const [start, end] = [cornerOf(from), cornerOf(to)];
    const [y1, x2, y2] = [start.y + HEIGHT / 2, end.x - 2, end.y + HEIGHT / 2];
    const bend = x2 - (STEP_X - WIDTH) + 2;
    const isBusy = flow.nodes.find(({ id }) => id === from)!.figures.perSecond;
    const curve = `M${start.x + WIDTH} ${y1}H${bend}C${bend + 22} ${y1} ${bend + 6} ${y2} ${x2 - 8} ${y2}H${x2}`;
    return (
      <path key={from + to} class={`edge ${isBusy ? 'busy' : ''}`} d={`${curve}m-5 -4l5 4l-5 4`} />
    );
  };
  return (
    <div class="graph">
      <svg
        viewBox={`0 0 ${width} ${height}`}
        style={{ maxWidth: `${width * 1.1}px`, minWidth: `${width * 0.8}px` }}
      >
        <title>The topology</title>
        {flow.edges.map(edge)}
        {flow.nodes.map((node, at) => (
          <Node key={node.id} node={node} {...corners[at]!} />
        ))}
      </svg>
    </div>
  );
}

function Troubles({ flow: { nodes, problems, deadLetters } }: { flow: FlowReport }): JSX.Element {
  const linkOf = useLinks();
  const troubled = nodes.filter(({ trouble }) => trouble);
  return (
    <section class="stack close" aria-label="Needs attention">
      {problems.map((problem) => (
        <Notice key={problem} tone="bad">
          {problem}
        </Notice>
      ))}
      {troubled.map((node) => (
        <Notice key={node.id} tone="warn">
          <span>
            <a href={linkOf(node)}>{`${KINDS[node.kind]} ${node.name}`}</a>: {node.trouble}
          </span>
        </Notice>
      ))}
      {deadLetters ? (
        <Notice tone="warn">
          <span>
            <a href="#/dead-letters">{counted(deadLetters, 'dead letter')}</a> could not be used.
          </span>
        </Notice>
      ) : (
        problems.length + troubled.length === 0 && (
          <Notice tone={deadLetters === null ? 'plain' : 'good'}>
            {deadLetters === null ? 'Checking…' : 'Every pipeline is running.'}
          </Notice>
        )
      )}
    </section>
  );
}

export function FlowPage(): JSX.Element {
  const loading = useLoad<FlowReport>(urlOf('flow'), 2000);
  return (
    <Page title="Flow" hint="How data moves through the topology, across all workers.">
      <Loaded from={loading}>
        {(flow) => (
          <>
            {flow.nodes.length > 0 && <Troubles flow={flow} />}
            <div class="figures">
              <Chart label="Writes a second" history={flow.history} figure="writesPerSecond" />
              <Chart label="Tuples a second" history={flow.history} figure="tuplesPerSecond" />
              <Chart label="Pending keys" history={flow.history} figure="pending" />
              <Chart label="Lag" history={flow.history} figure="lag" />
            </div>
            <Panel title="Topology">
              {flow.nodes.length > 0 ? (
                <Graph flow={flow} />
              ) : (
                <Empty>
                  The topology is empty. <a href="#/edit">Add a monitor</a> to begin.
                </Empty>
              )}
            </Panel>
          </>
        )}
      </Loaded>
    </Page>
  );
}
