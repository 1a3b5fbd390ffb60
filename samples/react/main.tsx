import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { Export } from './export.js';
import { Search } from './search.js';

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <main>
      <h1>Order history</h1>
      <p className="lead">This page calls the same actions that an agent gets.</p>
      <Export />
      <Search />
    </main>
  </StrictMode>,
);
