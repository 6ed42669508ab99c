# Makes the template phosphord@.service of phosphord.service, so that both have one sandbox.
s|^Description=.*|Description=Node of a phosphord farm on GPU %i|
s|^ExecStart=.*|& --backend cuda --device %i --listen 127.0.0.1:848%i --node-name %l-gpu%i\
# Those of the defaults file are for the front.\
UnsetEnvironment=PHOSPHORD_PUBLIC_URL PHOSPHORD_STATE_DIR PHOSPHORD_FARM_SLOTS\
UnsetEnvironment=PHOSPHORD_TENANTS_FILE PHOSPHORD_WEBHOOK_SECRET_FILE PHOSPHORD_ALLOW_URL|
s|^DynamicUser=.*|&\
User=phosphord-gpu%i|
s#^\(StateDirectory=\|CacheDirectory=\|Environment=CUDA_CACHE_PATH=%C/\)phosphord$#&-gpu%i#
