# Only what carrying acknowledged messages needs, with no shaper and no archive. The benchmark fills in the port.
hosts: [localhost]
loglevel: error
auth_method: internal
auth_password_format: plain
s2s_access: none
acme: { auto: false }
max_fsm_queue: 100000
listen:
  - { module: ejabberd_c2s, ip: "127.0.0.1", port: $PORT, backlog: 1024, shaper: none, max_stanza_size: 262144 }
modules:
  mod_offline: {}
  mod_stream_mgmt: { max_ack_queue: infinity, resend_on_timeout: if_offline }
