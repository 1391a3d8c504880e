name: Compile
description: Builds the extension for one Ruby, and checks that it loads

inputs:
  ruby:
    description: The minor version
    required: true

runs:
  using: composite
  steps:
    - uses: ruby/setup-ruby@v1
      with:
        ruby-version: ${{ inputs.ruby }}
    - if: runner.os == 'Windows'
      shell: pwsh
      run: |
        ridk exec pacman -S --noconfirm --needed mingw-w64-ucrt-x86_64-clang
        "LIBCLANG_PATH=$(ridk exec cygpath -w /ucrt64/bin)" >> $env:GITHUB_ENV
    - shell: bash
      run: ruby -S rake compile && ruby -Ilib exe/agent-sessions version
