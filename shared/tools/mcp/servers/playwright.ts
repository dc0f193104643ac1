import type { ServerRule, ToolRule } from '../rule.ts';

/** Tools that only inspect the page. Some can also write what they see to a file. */
const LOOKING = `console_messages find generate_locator get_config network_request network_requests pdf_save resize snapshot
  take_screenshot verify_element_visible verify_list_visible verify_text_visible verify_value wait_for`;
/** Tools that act on the page, which may respond with any request. */
const ACTING = `check click close drag drop evaluate file_upload fill_form handle_dialog hover keydown keyup mouse_click_xy
  mouse_down mouse_drag_xy mouse_move_xy mouse_up mouse_wheel navigate navigate_back navigate_forward press_key
  press_sequentially reload select_option tabs type uncheck`;

const looks: ToolRule = ({ tool, input, findings }) => {
  if (input.filename !== undefined) findings.doubt(`${tool} writes a file`, true);
};

/** Behind the proxy, each request that the action causes is a call of its own. */
const acts: ToolRule = (use) => {
  const { server, tool, wrapped, inquiry, findings } = use;
  looks(use);
  if (wrapped?.watched) return;
  const remedy = `start the server on this machine with \`unregret mcp wrap --name ${server}\``;
  findings.doubt(`what ${tool} makes the page send is not seen; ${remedy}`, !inquiry.waiting);
};

/** `@playwright/mcp`. Its tool that runs code outside the page is opaque. */
export const playwright: ServerRule = {
  product: 'Playwright',
  names: /(?:^|[-_.])playwright(?:$|[-_.])/i,
  programs: /@playwright[/+]mcp|(?:^|\/)(?:playwright-mcp|mcp-server-playwright)(?:@|$)/,
  reads: [],
  writes: Object.fromEntries([...rulesFor(LOOKING, looks), ...rulesFor(ACTING, acts)]),
};

function rulesFor(names: string, rule: ToolRule): [string, ToolRule][] {
  return names.split(/\s+/).map((name) => [`browser_${name}`, rule]);
}
