# A first /etc/ordwatch/ordwatch.yaml, to go with the unit and the sample Mosquitto configuration.
broker:
  url: mqtt://127.0.0.1:1883
  username: ordwatch
  password_file: ${CREDENTIALS_DIRECTORY}/mqtt-password
# The unit's own folder, named here so that `ordwatch forget --config` and the like find it too.
state_dir: /var/lib/ordwatch
streams:
  - topic: rng/+/raw
    format: u8
