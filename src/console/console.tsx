import { type ComponentType, type JSX, render } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { TopologyReport } from '../app/reports.js';
import { session, urlOf } from './api.js';
import { TopologyContext, useLoad } from './hooks.js';
import { AuditPage } from './pages/audit.js';
import { DataPage } from './pages/data.js';
import { DeadLettersPage } from './pages/dead-letters.js';
import { FlowPage } from './pages/flow.js';
import { LandPage } from './pages/land.js';
import { MonitorEditorPage } from './pages/monitor-editor.js';
import { MonitorsPage } from './pages/monitors.js';
import { PopulatorPage } from './pages/populator.js';
import { SignIn } from './pages/sign-in.js';
import { TableStatusPage } from './pages/table-status.js';
import { Loaded, type PageProps } from './parts/page.js';

/** By the first part of the address: the title, the page and the path of its icon. */
const PAGES: Record<string, [string, ComponentType<PageProps>, string?]> = {
  flow: ['Flow', FlowPage, 'M2 8h4v4H2zM14 3h4v4h-4zM14 13h4v4h-4zM6 10h4m4-5h-4v10h4'],
  monitors: ['Monitors', MonitorsPage, 'M2 10h4l2-6 4 12 2-6h4'],
  edit: ['Monitor editor', MonitorEditorPage],
  land: ['Land', LandPage, 'M10 3v9M6 8l4 4 4-4M3 13v4h14v-4'],
  populator: ['Data Populator', PopulatorPage, 'M2 10h8M7 6l4 4-4 4M11 3h6v14h-6'],
  status: ['Table status', TableStatusPage, 'M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14M10 6v4l3 2'],
  data: ['Data viewer', DataPage, 'M3 4h14v12H3zM3 8h14M3 12h14M8 4v12'],
  audit: ['Audit', AuditPage, 'M5 2h10v16H5zM8 7h4M8 10h4M8 13h2'],
  'dead-letters': ['Dead letters', DeadLettersPage, 'M3 5h14v10H3zM3 6l7 5 7-5'],
};

function Navigation({ page, topology }: { page: string; topology?: TopologyReport }): JSX.Element {
  const current = page === 'edit' ? 'monitors' : page;
  return (
    <header class="side">
      <p class="brand">
        <img src="icon.svg" alt="" width="26" height="26" /> Lakeweir
      </p>
      <nav aria-label="Pages">
        {Object.entries(PAGES).map(
          ([name, [title, , icon]]) =>
            icon && (
              <a key={name} href={`#/${name}`} aria-current={name === current ? 'page' : undefined}>
                <svg viewBox="0 0 20 20" aria-hidden="true">
                  <path d={icon} />
                </svg>
                {title}
              </a>
            ),
        )}
      </nav>
      {topology && (
        <p class="about">
          <strong>{topology.name}</strong>
          {topology.log === 'kafka' ? 'On Kafka' : 'On the embedded log'}
          {!topology.canChange && ', read-only'}
          <a href={urlOf('openapi.json')}>OpenAPI document</a>
        </p>
      )}
    </header>
  );
}

function Console(): JSX.Element {
  const [address, setAddress] = useState(location.hash);
  const [needsToken, setNeedsToken] = useState(false);
  const main = useRef<HTMLElement>(null);
  const topology = useLoad<TopologyReport>(needsToken ? undefined : urlOf('topology'), 15_000);
  const [, given = '', ...rest] = address.split('/');
  const page = Object.hasOwn(PAGES, given) ? given : 'flow';
  const [title, Page] = PAGES[page]!;

  useLayoutEffect(() => {
    addEventListener('hashchange', () => setAddress(location.hash));
    session.addEventListener('needed', () => setNeedsToken(true));
  }, []);
  useEffect(() => {
    // A keyboard or a screen reader starts on the new page, as after any other link.
    if (document.title !== 'Lakeweir') main.current?.focus({ preventScroll: true });
    document.title = `${title} · Lakeweir`;
  }, [title]);

  if (needsToken) return <SignIn />;
  return (
    <div class="frame">
      <Navigation page={page} topology={topology.value} />
      <main ref={main} tabIndex={-1}>
        <Loaded from={topology} isQuiet>
          {(value) => (
            <TopologyContext.Provider value={{ ...value, reload: topology.reload }}>
              <Page key={page} subject={rest.join('/')} />
            </TopologyContext.Provider>
          )}
        </Loaded>
      </main>
    </div>
  );
}

document.body.replaceChildren();
render(<Console />, document.body);
