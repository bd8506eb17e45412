skill: skills/notes
prompt: /notes file issue 12
stubs:
  commands:
    gh: [{args: issue view 12, stdout: "Crash on start\n"}]
  mcp:
    tracker:
      create_ticket:
        description: Files a ticket.
        schema: {properties: {title: {type: string}}}
        result: "Filed T-7: {{input.title}}"
assert:
  - stub_called: {name: gh, times: 1}
  - stub_called: {name: mcp__tracker__create_ticket, input_matches: Crash}
