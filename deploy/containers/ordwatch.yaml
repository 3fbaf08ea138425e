# For compose.yaml. The password comes from ORDWATCH_MQTT_PASSWORD.
broker:
  url: mqtt://mosquitto:1883
  username: ordwatch
listen: 0.0.0.0:19720
streams:
  - topic: rng/+/raw
    format: u8
