// Signing in: as a user or, where the station has none, with its token.
import { askAgainWhereFailed, attempt, fetched, post } from "./api.js";
import { Dialog, filled, html, Problem, submitted } from "./pieces.js";
import { change, state } from "./state.js";

export function User() {
  const { has_users, user } = state.station ?? {};
  const signOut = () => post("sign-out").then(() => location.reload(), (error) => change(state, { notice: error.message }));
  const signIn = () => change(state, { signingIn: {} });
  return has_users && html`<button id="user" onClick=${user ? signOut : signIn}>${user ? `Sign out ${user}` : "Sign in"}</button>`;
}

export function SignIn() {
  const signing = state.signingIn;
  const hasUsers = fetched("sign-in", state.silence).value?.has_users;
  const close = () => change(state, { signingIn: null, deciding: null });
  const send = (form) =>
    attempt(signing, async () => {
      if (hasUsers) await post("sign-in", { json: filled(form) });
      else await post("session", { headers: { authorization: `Bearer ${form.token.value}` } });
      state.signingIn = null;
      askAgainWhereFailed();
    });
  const fields = hasUsers
    ? html`<label>Name <input name="name" required maxlength="100" autocomplete="username" /></label>
        <label>Password <input name="password" type="password" required autocomplete="current-password" /></label>`
    : html`<label>The station's token <input name="token" type="password" required autocomplete="current-password" /></label>`;
  return hasUsers !== undefined && html`<${Dialog} id="sign-in" onClose=${close}>
    <form onSubmit=${submitted(send)}>
      <h1>Sign in</h1>
      ${fields}
      <${Problem} text=${signing.error} />
      <footer><button type="button" onClick=${close}>Cancel</button><button class="main" disabled=${signing.busy}>Sign in</button></footer>
    </form>
  <//>`;
}
