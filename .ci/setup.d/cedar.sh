# Cedar's own validator, which checks what export cedar-schema writes.
pip_install cedarpy==4.12.2
