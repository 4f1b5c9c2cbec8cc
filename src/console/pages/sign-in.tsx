import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { post } from '../api.js';
import { useAction } from '../hooks.js';
import { Button, Form, Outcome, TextField } from '../parts/controls.js';

export function SignIn(): JSX.Element {
  const [token, setToken] = useState('');
  const action = useAction();
  const signIn = async (): Promise<undefined> => {
    await post('session', { token: token.trim() });
    location.reload();
  };
  return (
    <main class="sign-in">
      <Form class="panel" onSubmit={() => action.run(signIn)}>
        <h1>Sign in to Lakeweir</h1>
        <p class="hint">Ask whoever runs this worker for a token.</p>
        <TextField label="Token" type="password" required value={token} onChange={setToken} />
        <Button look="primary">Sign in</Button>
        <Outcome of={action} />
      </Form>
    </main>
  );
}
