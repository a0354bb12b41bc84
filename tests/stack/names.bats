#!/usr/bin/env bats
# C++ names, shortened to fit in a sentence.
# shellcheck source=tests/helpers.bash
source "$BATS_TEST_DIRNAME/../helpers.bash"

# Reads lines of "SYMBOL NAME". Looks up each as a kernel that the module lacks, since PTX would
# not take every symbol.
shortens() {
    cat >expected
    calls 'context(); module = made("cuModuleLoadData", ptx())
for line in open("expected", "rb"): raw("cuModuleGetFunction", host([0]), module, line.split()[0])'
    log 'all_of("call")[].kernel | "\(.symbol) \(.name)"' | diff expected -
}

@test "a failed launch names its kernel without the result type" {
    fires launch.empty-grid "gemv::kernel<false> was not launched" \
        'launch(f=kernel(name="_ZN4gemv6kernelILb0EEENSt9enable_ifIXntT_EvE4typeEi"), grid=(0, 1, 1))'
    lacks "$said" enable_if
}

@test "a result type goes, whatever brackets it holds" {
    shortens <<'END'
_Z4lessILi1EENSt9enable_ifIXltT_Li4EEvE4typeEi less<1>
_Z4moreILi5EENSt9enable_ifIXgtT_Li4EEvE4typeEi more<5>
_Z5shiftILi5EENSt9enable_ifIXaagersT_Li1ELi1ElelsT_Li1ELi99EEvE4typeEi shift<5>
_Z5traitIiENSt9enable_ifIXltsr1SIT_E5valueLi4EEvE4typeES2_ trait<int>
_Z7pointerIiEPFviET_ pointer<int>
_Z8declaredIiEDTplfp_fp_ET_ declared<int>
_Z15operators_applyIiEiT_ operators_apply<int>
END
}

@test "template arguments stay while they are short" {
    shortens <<'END'
_Z2fnIFviEEvv fn<void (int)>
_Z4castILc4EEvv cast<(char)4>
_Z6memberIXadL_ZN1AltES0_EEEvv member<&A::operator<>
_Z2fnISt3mapIiiSt4lessIiESaISt4pairIKiiEEEEvv fn<...>
END
}

@test "an operator keeps its sign" {
    shortens <<'END'
_ZNK1AclEi A::operator()
_ZN1AixEi A::operator[]
_ZN1AltES_ A::operator<
_ZN1AlsIiEEvT_ A::operator<< <int>
_ZN1AgtIiEEbT_ A::operator><int>
_ZN1AptEv A::operator->
_ZN1ApLEi A::operator+=
_ZN1AnaEm A::operator new[]
_ZNK1AcvjEv A::operator unsigned int
END
}

@test "a lambda keeps the function that it is in" {
    shortens <<'END'
_ZZNKR1A3runEvENKUliE_clEi A::run()::{lambda(int)#1}::operator()
_ZZNKR1A3runEvENKUlSt3mapIiiSt4lessIiESaISt4pairIKiiEEEE0_clES7_ A::run()::{lambda}::operator()
END
}

@test "anonymous namespaces, ABI tags, qualifiers and clone suffixes go" {
    shortens <<'END'
_ZN2at12_GLOBAL__N_16hiddenIiEEvT_ at::hidden<int>
_ZN1A4nameB5cxx11Ev A::name
_ZNKR1A3runEv A::run
_ZNK1A3runEv.cold A::run
_ZNK1AclEi.isra.0.cold A::operator()
plain_c plain_c
END
}
