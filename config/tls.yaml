# A broker with a private certificate authority, a client certificate and a password.
# systemd sets CREDENTIALS_DIRECTORY for a unit that has LoadCredential= lines.
broker:
  url: mqtts://broker.example.org:8883
  username: ordwatch
  password_file: ${CREDENTIALS_DIRECTORY}/mqtt-password
  ca_file: ${CREDENTIALS_DIRECTORY}/ca.pem
  cert_file: ${CREDENTIALS_DIRECTORY}/client.pem
  key_file: ${CREDENTIALS_DIRECTORY}/client.key

streams:
  - topic: rng/+/raw
    format: i16le
    header: index64
    qos: 1
