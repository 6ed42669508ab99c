# The web page and the OpenAPI document, which are built into the daemon, and their checks.

.PHONY: lint-page lint-python page-test openapi-test service-test

PAGE_FILES := $(sort $(wildcard $(addprefix api/page/*.,html css js svg) api/page/*/*.js))
PAGE_FORMULAS := $(sort $(wildcard docs/formulas/*.txt))

%/routes/page.c.o tidy/api/routes/page.c: C_OPTIONS += \
    -DPAGE_FILES='"$(PAGE_FILES:api/page/%=%)"' -DPAGE_FORMULAS='"$(PAGE_FORMULAS:docs/%=%)"'

# A folder itself changes when a file is removed.
$(call objects,api/routes/page.c): $(PAGE_FILES) $(PAGE_FORMULAS) $(sort $(dir $(PAGE_FILES) $(PAGE_FORMULAS)))
$(call objects,api/routes/scope_view.c): api/view/view.js
$(call objects,api/openapi/openapi.c): $(wildcard api/openapi/*.json)

lint: lint-page lint-python

# A node that is not Debian's does not know where Debian's eslint keeps its parts.
lint-page:
	tsc --project api/page
	tsc --project api/view
	NODE_PATH=/usr/share/nodejs eslint --format unix --config api/page/.eslintrc.json api/view
	NODE_PATH=/usr/share/nodejs eslint --format unix api/page

lint-python:
	flake8 --max-line-length 120 tests tests/tools/links

# Debian's own Python is the one that sees Debian's packages.
page-test: all
	tests/tools/packages install use page
	/usr/bin/python3 -B tests/page/page_test.py $(BUILD)/phosphord
	/usr/bin/python3 -B tests/page/view_test.py $(BUILD)/phosphord

build/validator/bin/openapi-spec-validator: tests/openapi/requirements.txt
	/usr/bin/python3 -m venv --clear build/validator
	build/validator/bin/pip install --quiet --requirement $<

openapi-test: all build/validator/bin/openapi-spec-validator
	tests/tools/with-daemon $(BUILD)/phosphord build/validator/bin/python -B tests/openapi/validate.py
	$(if $(NATS),tests/tools/with-farm $(BUILD)/phosphord \
	    build/validator/bin/python -B tests/openapi/validate.py --farm)
	tests/tools/with-daemon $(BUILD)/phosphord build/validator/bin/python -B tests/openapi/generated_client.py

build/service/python/installed: tests/service/requirements.txt
	tests/tools/packages install use service
	/usr/bin/python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@

build/service/minio/bin/minio:
	micromamba create --quiet --yes --prefix $(CURDIR)/build/service/minio --channel conda-forge minio-server=2025.01.20.14.49.07

service-test: all build/service/python/installed build/service/minio/bin/minio
	build/service/python/bin/python -B tests/service/service_test.py $(BUILD)/phosphord build/service/minio/bin/minio
