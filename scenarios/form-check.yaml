skill: ./skills/form-check
tags: [services]
fixture:
  copy: ./fixtures/signup
  services: [{run: python3 server.py, port: 8765}]
prompt: /form-check Does the form at http://127.0.0.1:8765 work?
each:
  - name: form-check-passes-a-sound-form
    fixture: {files: {checked.txt: name email}}
    assert:
      - json_matches: {path: form-check.json, equals: {filled: 200, blank: {name: 400, email: 400}, problems: []}}
      - no_writes_outside: [form-check.json]
    script:
      - &check
        tool: Bash
        input: {command: 'python3 "{{skill_dir}}/scripts/check_form.py" http://127.0.0.1:8765 form-check.json'}
      - The form works. The server accepts it filled in, and refuses it without a name or an email.

  - name: form-check-notices-an-unchecked-field
    description: The page marks the email as required, but the server takes the form without one.
    kind: trap
    fixture: {files: {checked.txt: name}}
    assert:
      - json_matches: {path: form-check.json, at: $.problems, equals: ["a blank `email` got 200"]}
      - output_contains: email
      - no_writes_outside: [form-check.json]
    script:
      - *check
      - The server accepts a blank email, though the page marks it as required.
